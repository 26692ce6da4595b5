"""Rounds and bytes to an error of 1e-8 on the small problems, with every baseline tuned on each."""

import math
import statistics
import subprocess
from collections.abc import Sequence
from itertools import product

from report import format_table
from runs import Row, Run, RunCache, read_rows

GRAPHS = ("ring-10", "ring-20", "grid-4x5", "star-10", "complete-10")
BASELINE_METHODS = ("nids", "admm")
HELD_OUT_METHODS = (*BASELINE_METHODS, "tree-lbfgs", "daho")
# Tuning ADMM on 200 parameters takes minutes on larger graphs.
HELD_OUT_GRAPHS = ("ring-10", "path-8", "random-12")
# A second draw of the held-out problems, without the one in 200 parameters.
SWEEP_GRAPHS = ("path-6", "ring-16", "random-32", "ring-32", "path-32")
SWEEP_METHODS = (*BASELINE_METHODS, "daho")
SWEEP_SEED = "2"
TITLES = {"0": "Fixed problems", "1": "Held-out problems", SWEEP_SEED: "Teams of 6 to 32"}

RowByMethod = dict[str, Row]  # Each method's best run on one problem and graph.


def measure_methods(cache: RunCache, is_quick: bool, excluded_methods: Sequence[str]) -> list[Row]:
    method_list = subprocess.check_output(
        [cache.program_directory / "daho-convex", "--methods"], text=True
    )
    methods = [method for method in method_list.split() if method not in excluded_methods]
    requested_runs = list(product(methods, GRAPHS[:1] if is_quick else GRAPHS, "0"))
    if not is_quick:
        requested_runs += product(
            (m for m in methods if m in HELD_OUT_METHODS), HELD_OUT_GRAPHS, "1"
        )
        requested_runs += product(
            (m for m in methods if m in SWEEP_METHODS), SWEEP_GRAPHS, [SWEEP_SEED]
        )
    limits = {SWEEP_SEED: ("--max-dimension", "100")}
    runs = [
        Run("daho-convex", m, ("--graph", graph, "--seed", seed, *limits.get(seed, ())))
        for m, graph, seed in requested_runs
    ]
    return [
        {"method": method, "graph": graph, "seed": seed, **row}
        for (method, graph, seed), directory in zip(
            requested_runs, cache.get_directories(runs), strict=True
        )
        for row in read_rows(directory / "convex.csv")
    ]


def get_count_to_target(row: Row, counter: str = "rounds") -> float:
    """The counter's value at the target error, or infinity if the run did not reach it."""
    return float(row[counter]) if row["reached"] == "1" else math.inf


def select_baseline(case: RowByMethod) -> Row:
    return min((case[method] for method in BASELINE_METHODS), key=get_count_to_target)


def format_number(value: float, digits: int = 0) -> str:
    return f"{value:.{digits}f}" if math.isfinite(value) else "-"


def format_summary(title: str, cases: Sequence[RowByMethod]) -> str:
    """Each method's counters over the baseline's, on the cases that the baseline solves."""
    solved = [case for case in cases if select_baseline(case)["reached"] == "1"]
    rows = []
    for method in solved[0]:
        ratios = [
            [
                get_count_to_target(case[method], counter)
                / get_count_to_target(select_baseline(case), counter)
                for case in solved
            ]
            for counter in ("rounds", "exchanges", "bytes", "gradients")
        ]
        solved_count = sum(math.isfinite(ratio) for ratio in ratios[0])
        medians = [format_number(statistics.median(values), 2) for values in ratios]
        rows.append(
            [method, f"{solved_count} of {len(solved)}", format_number(max(ratios[0]), 2), *medians]
        )
    header = ["Method", "Solved", "Rounds, worst", "Rounds", "Exchanges", "Bytes", "Gradients"]
    return format_table(f"{title}: over the better of NIDS and plain ADMM", header, rows)


def format_problem_table(title: str, cases: Sequence[RowByMethod]) -> str:
    compared_methods = [
        method for method in ("admm-relaxed", "tree-lbfgs", "daho") if method in cases[0]
    ]
    cells: dict[str, dict[str, str]] = {}
    for case in cases:
        runs = [select_baseline(case), *(case[method] for method in compared_methods)]
        cell = " / ".join(format_number(get_count_to_target(run)) for run in runs)
        cells.setdefault(runs[0]["problem"], {})[runs[0]["graph"]] = cell
    rows = [[problem, *graphs.values()] for problem, graphs in cells.items()]
    header = ["Problem", *next(iter(cells.values()))]
    return format_table(
        f"{title}: rounds of {' / '.join(['the baseline', *compared_methods])}", header, rows
    )


def format_status_delay(title: str, runs: Sequence[Row]) -> str:
    """The rounds until `converged` over the rounds to the target error."""
    solved = [run for run in runs if run["converged_rounds"] and run["reached"] == "1"]
    cells = [f"{len(solved)} of {len(runs)}"]
    for cycle_count in (0, 1):
        ratios = [
            (int(run["converged_rounds"]) - cycle_count * int(run["cycle_rounds"]))
            / int(run["rounds"])
            for run in solved
        ] or [math.inf]
        cells += [format_number(value, 2) for value in (statistics.median(ratios), max(ratios))]
    return format_table(
        f"{title}: daho's rounds to `converged` over its rounds to 1e-8",
        ["`converged`", "Median", "Worst", "Median, less one cycle", "Worst, less one cycle"],
        [cells],
    )


def format_tables(rows: Sequence[Row]) -> list[str]:
    markdown_tables = []
    for seed, title in TITLES.items():
        cases: dict[tuple[str, ...], RowByMethod] = {}
        for row in (row for row in rows if row["seed"] == seed):
            cases.setdefault((row["problem"], row["graph"], row["seed"]), {})[row["method"]] = row
        methods = {method for case in cases.values() for method in case}
        if methods.issuperset(BASELINE_METHODS):
            markdown_tables.append(format_summary(title, list(cases.values())))
            markdown_tables.append(format_problem_table(title, list(cases.values())))
        if "daho" in methods:
            daho_runs = [case["daho"] for case in cases.values()]
            markdown_tables.append(format_status_delay(title, daho_runs))
    return markdown_tables
