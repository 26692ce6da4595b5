"""The suite of small sampled tasks: default DAHO against baselines that are tuned for each task."""

import csv
import math
import statistics
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from experiments import SEARCH_SEED
from runs import Row, Run, RunCache, read_scores
from studies import Flags

PROGRAM = "daho-suite"
EVAL_EVERY = 15
RATE_FACTOR = math.sqrt(10)  # Between two rates of a search.
RATE_INDICES = range(-16, 7)  # A search covers these powers of RATE_FACTOR, times the first rate.
DECAY_FACTOR = 10  # By which a decaying rate falls over a run.
LIMIT_METHOD = "centralized"  # It is not decentralized, so it is not a baseline.
FIRST_RATES = {
    "local-adam": 0.01,
    "tracking-adam": 0.01,
    "relay-sgd": 0.1,
    "dsgt": 0.1,
    LIMIT_METHOD: 0.01,
}


@dataclass(frozen=True)
class Task:
    name: str
    flags: Flags
    rounds: int
    is_held_out: bool


def list_tasks(cache: RunCache) -> list[Task]:
    listing = subprocess.check_output([cache.program_directory / PROGRAM], text=True)
    flag_names = ("task", "graph", "robots", "batch")
    return [
        Task(
            row["task"],
            tuple(word for name in flag_names for word in (f"--{name}", row[name])),
            int(row["rounds"]),
            row["held_out"] == "1",
        )
        for row in csv.DictReader(listing.splitlines())
    ]


def make_constants(method: str, rate: float, decays: bool, rounds: int) -> Flags:
    """Five gradients a round, and for a baseline the same running mean as default DAHO's."""
    constants: dict[str, float] = {"steps": 5}
    if method == LIMIT_METHOD:
        last_rate = rate / DECAY_FACTOR if decays else rate
        constants |= {"rate": rate, "last_rate": last_rate, "schedule_rounds": rounds}
    elif method == "dsgt":
        constants |= {"step_size": rate, "averaging": 15}
    else:
        constants |= {"rate": rate, "averaging": 15}
        if decays:
            constants["half_life"] = rounds / math.log2(DECAY_FACTOR)
    return tuple(w for name, value in constants.items() for w in ("--set", f"{name}={value:.3g}"))


@dataclass
class TaskRunner:
    task: Task
    cache: RunCache

    def run(self, method: str, constants: Flags, seed: int, eval_every: int) -> dict[int, float]:
        flags = f"--seed {seed} --eval-every {eval_every} --threads 1".split()
        flags += ["--rounds", str(self.task.rounds)]
        run = Run(PROGRAM, method, (*self.task.flags, *constants, *flags))
        return read_scores(self.cache.get_directories([run])[0])

    def get_final_loss(self, losses: dict[int, float]) -> float:
        loss = losses.get(self.task.rounds, math.nan)
        return loss if math.isfinite(loss) else math.inf

    def measure_initial_loss(self) -> float:
        """DSGT's first round does not move."""
        flags = (*self.task.flags, "--rounds", "1", "--seed", str(SEARCH_SEED))
        return read_scores(self.cache.get_directories([Run(PROGRAM, "dsgt", flags)])[0])[1]

    def search_constants(self, method: str) -> Flags:
        """Moves along the rates until both neighbours are worse, and then tries a decay."""

        def make_flags(index: int, decays: bool = False) -> Flags:
            rate = FIRST_RATES[method] * RATE_FACTOR**index
            return make_constants(method, rate, decays, self.task.rounds)

        def measure(flags: Flags) -> float:
            return self.get_final_loss(self.run(method, flags, SEARCH_SEED, self.task.rounds))

        # Rates that diverge or saturate a model all give about the same loss, so the search does
        # not stop before it has seen the loss rise again towards small rates.
        losses = {index: measure(make_flags(index)) for index in (-1, 0, 1)}
        initial_loss = self.measure_initial_loss()
        while True:
            best = min(losses, key=lambda index: losses[index])
            indices = (best - 1, best + 1) if losses[best] < initial_loss else (min(losses) - 1,)
            untried = [index for index in indices if index in RATE_INDICES and index not in losses]
            if not untried:
                break
            losses |= {index: measure(make_flags(index)) for index in untried}
        return min(make_flags(best), make_flags(best + 1, decays=True), key=measure)

    def measure_method(self, method: str, seed_count: int) -> dict[int, float]:
        """The median loss over the seeds, in each scored round."""
        constants = self.search_constants(method) if method in FIRST_RATES else ()
        runs = [self.run(method, constants, seed + 1, EVAL_EVERY) for seed in range(seed_count)]
        return {
            index: statistics.median(
                loss if math.isfinite(loss := run.get(index, math.inf)) else math.inf
                for run in runs
            )
            for index in range(EVAL_EVERY, self.task.rounds + 1, EVAL_EVERY)
        }

    def make_row(self, seed_count: int, excluded_methods: Sequence[str]) -> Row:
        methods = [m for m in ("daho", *FIRST_RATES) if m == "daho" or m not in excluded_methods]
        curves = {method: self.measure_method(method, seed_count) for method in methods}
        final_losses = {method: curve[self.task.rounds] for method, curve in curves.items()}
        baselines = [method for method in methods if method not in ("daho", LIMIT_METHOD)]
        best = min(baselines, key=lambda method: final_losses[method], default="daho")
        # A baseline whose loss rises again has needed only the rounds that first reach its score.
        first_rounds = {
            method: min(
                (i for i, loss in curve.items() if loss <= final_losses[best]), default=math.inf
            )
            for method, curve in curves.items()
        }
        return {
            "task": self.task.name,
            "held out": "yes" if self.task.is_held_out else "",
            **{method: f"{loss:.3g}" for method, loss in final_losses.items()},
            "best baseline": best,
            "ratio": f"{first_rounds['daho'] / first_rounds[best]:.2f}",
        }


def measure_methods(cache: RunCache, seed_count: int, excluded_methods: Sequence[str]) -> list[Row]:
    runners = [TaskRunner(task, cache) for task in list_tasks(cache)]
    with ThreadPoolExecutor(cache.job_count) as pool:
        return list(pool.map(lambda runner: runner.make_row(seed_count, excluded_methods), runners))


def format_tables(rows: Sequence[Row]) -> list[str]:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    ratios = [float(row["ratio"]) for row in rows]
    held_out = [float(row["ratio"]) for row in rows if row["held out"]]
    return [
        "The final loss, and the ratio of rounds to the best baseline's final loss.\n",
        "".join(f"| {' | '.join(cells)} |\n" for cells in lines),
        f"The median ratio is {statistics.median(ratios):.2f}, "
        f"and {statistics.median(held_out):.2f} on the held-out tasks.\n",
    ]
