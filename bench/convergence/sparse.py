"""Large regressions with unlike units and correlated features: DAHO against tuned ADMM."""

from collections.abc import Sequence

from report import format_table
from runs import Row, Run, RunCache, read_rows

FAMILIES = ("mild", "map", "logistic", "banded", "scattered")
GRAPH = "ring-6"
SEED = "2"  # The ablations use seed 1.
DIMENSION = 1000
# ADMM is tuned only at DIMENSION, since one of its runs takes minutes at these.
LARGER_CASES = (("mild", 10_000), ("scattered", 10_000), ("scattered", 100_000))
ROUND_RATIO = 2  # ADMM gets this many times the rounds that DAHO took.


def make_run(method: str, family: str, dimension: int, *flags: str) -> Run:
    problem_flags = ("--sparse", family, "--dimension", str(dimension))
    return Run("daho-convex", method, ("--graph", GRAPH, "--seed", SEED, *problem_flags, *flags))


def read_results(cache: RunCache, runs: Sequence[Run]) -> list[Row]:
    return [read_rows(directory / "sparse.csv")[0] for directory in cache.get_directories(runs)]


def measure_methods(cache: RunCache, is_quick: bool) -> list[Row]:
    tuned_cases = [(family, DIMENSION) for family in (FAMILIES[:1] if is_quick else FAMILIES)]
    cases = tuned_cases if is_quick else [*tuned_cases, *LARGER_CASES]
    daho_rows = read_results(cache, [make_run("daho", *case) for case in cases])
    admm_runs = [
        make_run("admm-relaxed", *case, "--rounds", str(ROUND_RATIO * int(row["rounds"])))
        for case, row in zip(tuned_cases, daho_rows, strict=False)
    ]
    return [
        {"method": method, "family": family, "dimension": str(dimension), **row}
        for method, rows in (("daho", daho_rows), ("admm-relaxed", read_results(cache, admm_runs)))
        for (family, dimension), row in zip(cases, rows, strict=False)
    ]


def format_rounds(row: Row) -> str:
    if row["reached"] == "1":
        return row["rounds"]
    return f"error {float(row['error']):.0e} after {row['rounds']}"


def format_tables(rows: Sequence[Row]) -> list[str]:
    cases: dict[tuple[str, str], dict[str, str]] = {}
    for row in rows:
        cases.setdefault((row["family"], row["dimension"]), {})[row["method"]] = format_rounds(row)
    cells = [[*case, runs["daho"], runs.get("admm-relaxed", "")] for case, runs in cases.items()]
    header = ["Family", "Parameters", "daho", "admm-relaxed"]
    return [format_table(f"Large regressions on {GRAPH}: rounds to 1e-8", header, cells)]
