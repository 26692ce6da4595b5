"""Times daho and its peers in turn on the same two cores, and writes the ratios as Markdown."""

import argparse
import math
import os
import statistics
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import tables
from programs import Programs, run_command
from tables import TARGET_ERROR, Row, Timings, format_duration, format_target_status, make_ratio_row

DINNO_ROUNDS_TO_97 = 1720  # on the ring, in the result files that DiNNO's authors published
PURSUIT_TIMESTEPS_PER_ROUND = 2800
# A figure that needs both cores is the median of this many runs, since either may be disturbed.
REPEAT_COUNT = 5
QUICK_SCALE = 0.05  # The factor on the lengths of the runs under --quick.
TARGET_ACCURACY = 0.97

# The targets. A speedup is the other side's time over daho's.
MNIST_ROUND_SPEEDUP = 5
MAPPING_ROUND_SPEEDUP = 2
MNIST_TRAINING_SPEEDUP = 10
CONVEX_SPEEDUP = 100
TINY_TWO_THREAD_SPEEDUP = 0.91  # A second thread may cost 10% on a problem too small to use it.
TWO_THREAD_SPEEDUPS = {"mnist": 1.8, "mapping": 1.6, "pursuit": 1.35}
MAX_OVERHEAD_SHARE = 0.5  # Of an example's time, outside its rounds.
MAX_OPTIMIZER_SHARES = {"ring": 0.25, "complete": 0.5}  # Of an MNIST round, outside the costs.
MIN_TIMESTEPS_PER_SECOND = 100_000

T = TypeVar("T")


def select_median(items: Sequence[T], key: Callable[[T], float]) -> T:
    return sorted(items, key=key)[len(items) // 2]


def compare_with_pytorch(programs: Programs, tasks: dict[str, Any], scale: float) -> Iterator[Row]:
    best = {task: min(form["seconds"] for form in forms.values()) for task, forms in tasks.items()}
    dinno = {"method": "dinno", "steps": 5, "threads": 2}
    run = programs.run_example("mnist", rounds=math.ceil(500 * scale), **dinno)
    yield make_ratio_row(
        "MNIST, a DiNNO round, against PyTorch",
        run.seconds_per_round,
        best["digits, 5 steps"],
        MNIST_ROUND_SPEEDUP,
    )
    run = programs.run_example("mapping", rounds=math.ceil(10 * scale), batch=12_500, **dinno)
    yield make_ratio_row(
        "Mapping, a DiNNO round, against PyTorch",
        run.seconds_per_round,
        best["mapping"],
        MAPPING_ROUND_SPEEDUP,
    )

    flags = {"rounds": math.ceil(800 * scale), "eval_every": 10, "threads": 2}
    runs = (programs.run_example("mnist", seed=seed, **flags) for seed in (1, 2, 3))
    seconds, rounds = sorted(run.find_first_at_score(TARGET_ACCURACY) for run in runs)[1]
    description = (
        f"MNIST to {TARGET_ACCURACY} on the ring (round {rounds}), against DiNNO in PyTorch"
    )
    yield make_ratio_row(
        description, seconds, DINNO_ROUNDS_TO_97 * best["digits, 2 steps"], MNIST_TRAINING_SPEEDUP
    )


def compare_with_tvopt(timings: Timings, tvopt_results: dict[str, Any]) -> Iterator[Row]:
    tvopt_seconds = statistics.geometric_mean(
        min(solver["seconds"] for solver in solvers.values() if solver)
        for solvers in tvopt_results.values()
    )
    for method, name in (("daho", "default DAHO"), ("nids", "NIDS at its best step")):
        results = [timings[f"reach/{problem}/{method}"] for problem in tvopt_results]
        seconds = [r["seconds"] if r["error"] <= TARGET_ERROR else math.inf for r in results]
        description = f"Convex problems to 1e-8, {name}, against tvopt"
        yield make_ratio_row(
            description, statistics.geometric_mean(seconds), tvopt_seconds, CONVEX_SPEEDUP
        )


def measure_examples(programs: Programs, scale: float) -> Iterator[Row]:
    for task, rounds in (("mnist", 800), ("mapping", 200), ("pursuit", 800)):
        target = TWO_THREAD_SPEEDUPS[task]
        round_count = math.ceil(rounds * scale)
        pairs = [
            [programs.run_example(task, rounds=round_count, threads=n) for n in (1, 2)]
            for _ in range(math.ceil(REPEAT_COUNT * scale))
        ]
        one_thread, two_threads = select_median(
            pairs, lambda pair: pair[0].seconds_per_round / pair[1].seconds_per_round
        )
        yield make_ratio_row(
            f"daho-{task}, a round, against one thread",
            two_threads.seconds_per_round,
            one_thread.seconds_per_round,
            target,
        )
        share = 1 - two_threads.seconds[-1] / two_threads.wall_seconds
        description = f"daho-{task}, {two_threads.rounds[-1]} rounds: loading, scoring and saving"
        yield (
            description,
            format_duration(two_threads.wall_seconds),
            "",
            f"{share:.0%}",
            f"at most {MAX_OVERHEAD_SHARE:.0%}",
            format_target_status(share <= MAX_OVERHEAD_SHARE),
        )
        if task == "mnist" and (launcher := programs.get_mpi_launcher()):
            mpi_seconds = programs.run_example(
                task, launcher, rounds=two_threads.rounds[-1]
            ).seconds_per_round
            cells = (
                format_duration(mpi_seconds),
                format_duration(one_thread.seconds_per_round),
                f"{one_thread.seconds_per_round / mpi_seconds:.2f}x",
            )
            yield ("daho-mnist, a round on two MPI ranks, against one thread", *cells, "", "")
        if task == "pursuit":
            rate = PURSUIT_TIMESTEPS_PER_ROUND / two_threads.seconds_per_round
            yield (
                "Pursuit, timesteps a second",
                "",
                "",
                f"{rate:,.0f}",
                f"{MIN_TIMESTEPS_PER_SECOND:,}",
                format_target_status(rate >= MIN_TIMESTEPS_PER_SECOND),
            )


def compare_with_limits(timings: Timings) -> Iterator[Row]:
    for graph, max_share in MAX_OPTIMIZER_SHARES.items():
        result = timings[f"run/{graph}/threads:2"]
        share = result["optimizer_share"]
        cells = (format_duration(result["seconds"]), "", f"{share:.0%}", f"at most {max_share:.0%}")
        yield (
            f"The optimizer's share of an MNIST round, {graph}",
            *cells,
            format_target_status(share <= max_share),
        )

    solves = [name for name in timings if name.startswith("solve/")]
    one_thread, two_threads = (
        sum(timings[name]["seconds"] for name in solves if name[-1] == n) for n in "12"
    )
    yield make_ratio_row(
        "Tiny problems, against one thread", two_threads, one_thread, TINY_TWO_THREAD_SPEEDUP
    )

    peak = timings["machine/peak/threads:1"]["flops"]
    for name in ("digits/gradient/64", "mapping/gradient/12500"):
        rates = (f"{flops / 1e9:.0f} GFLOP/s" for flops in (timings[name]["flops"], peak))
        yield (
            f"{name}, against one core's peak",
            *rates,
            f"{timings[name]['flops'] / peak:.0%}",
            "",
            "",
        )

    # Every method needs at least one read and one write of its state in a round.
    large = timings["growth/sampled/ring:2/parameters:10000000"]
    state_rate, bandwidth = (
        2 * large["heap"] / large["seconds"],
        timings["machine/bandwidth/threads:2"]["bytes"],
    )
    rates = (f"{rate / 1e9:.1f} GB/s" for rate in (state_rate, bandwidth))
    yield (
        "State read and written, 10 million parameters, against the bandwidth",
        *rates,
        f"{state_rate / bandwidth:.0%}",
        "",
        "",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--build", type=Path, default=Path("build/release"), help="the build directory"
    )
    parser.add_argument("--data", type=Path, help="MNIST's directory; without it, it is downloaded")
    parser.add_argument("--out", type=Path, default=Path("out/speed.md"), help="the tables' file")
    parser.add_argument("--quick", action="store_true", help="shorter runs, to try the script")
    args = parser.parse_args()
    if args.data is None:
        run_command("cmake", "--build", args.build, "--target", "download-mnist")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    args.out.parent.mkdir(parents=True, exist_ok=True)
    programs = Programs(args.build, args.data or args.build / "data" / "mnist")
    scale = QUICK_SCALE if args.quick else 1.0

    timings = programs.run_benchmarks(
        f"--benchmark_min_time={0.2 * scale}", "--benchmark_filter=-^run/"
    )
    runs = [
        programs.run_benchmarks("--benchmark_filter=^run/.*threads:2")
        for _ in range(math.ceil(REPEAT_COUNT * scale))
    ]
    for name in runs[0]:
        timings[name] = select_median(
            [run[name] for run in runs], lambda run: run["optimizer_share"]
        )
    tvopt = programs.run_peer("tvopt_convex.py")
    torch = programs.run_peer("torch_dinno.py", 2, math.ceil(3 * scale))
    targets = [
        *compare_with_pytorch(programs, torch["tasks"], scale),
        *compare_with_tvopt(timings, tvopt),
        *measure_examples(programs, scale),
        *compare_with_limits(timings),
    ]
    sections = (
        f"Two threads unless said; PyTorch {torch['version']}.\n",
        tables.format_table(("Work", "Ours", "Other", "Result", "Target", ""), targets),
        tables.format_pytorch_table(torch["tasks"]),
        tables.format_convex_table(timings, tvopt),
        tables.format_scaling_table(timings),
        tables.format_remaining_table(timings),
    )
    args.out.write_text("\n".join(sections), encoding="utf-8")
    print(*sections, f"These tables are in {args.out}", sep="\n")


if __name__ == "__main__":
    main()
