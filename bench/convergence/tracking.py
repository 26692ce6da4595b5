"""Sliding-window trackers that get 10 rounds a frame: DAHO against tuned ADMM."""

from collections.abc import Sequence
from itertools import product

from report import format_table
from runs import Row, Run, RunCache, read_rows

METHODS = ("admm", "admm-relaxed", "daho")
GRAPHS = ("ring-6", "path-8", "random-12", "ring-16")
SEED = "2"  # DAHO's parameters were chosen on seed 1.


def measure_methods(cache: RunCache, is_quick: bool) -> list[Row]:
    cases = list(product(GRAPHS[:1] if is_quick else GRAPHS, METHODS))
    directories = cache.get_directories(
        Run("daho-convex", method, ("--tracking", "--graph", graph, "--seed", SEED))
        for graph, method in cases
    )
    return [
        {"method": method, "graph": graph, **row}
        for (graph, method), directory in zip(cases, directories, strict=True)
        for row in read_rows(directory / "tracking.csv")
    ]


def format_tables(rows: Sequence[Row]) -> list[str]:
    errors: dict[str, dict[str, list[str]]] = {}
    for row in rows:
        by_graph = errors.setdefault(row["scenario"], {})
        by_graph.setdefault(row["graph"], []).append(f"{float(row['error']):.3f}")
    header = ["Scenario", *next(iter(errors.values()))]
    cells = [[name, *map(" / ".join, by_graph.values())] for name, by_graph in errors.items()]
    return [format_table(f"Tracking: RMS error of {' / '.join(METHODS)}", header, cells)]
