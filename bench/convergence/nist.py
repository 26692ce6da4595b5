"""NIST's 27 nonlinear regressions from both starts: DAHO on a ring of 4, and central Ceres."""

from collections.abc import Sequence
from pathlib import Path

from report import format_table
from runs import Row, Run, RunCache, read_rows

TEAM_METHODS = ("daho", "daho-admm")
CERES_METHODS = ("ceres-lm", "ceres-lbfgs")
CERES_PROGRAM = "daho-nist-ceres"  # Built only where Ceres is installed.
SPLITS = ("contiguous", "interleaved")


def measure_methods(
    cache: RunCache, nist_directory: Path, excluded_methods: Sequence[str]
) -> list[Row]:
    data_flags = ("--nist", str(nist_directory.resolve()))
    runs = [
        (split, Run("daho-convex", method, (*data_flags, "--split", split)))
        for method in TEAM_METHODS
        for split in SPLITS
    ]
    if (cache.program_directory / CERES_PROGRAM).exists():
        runs += [("central", Run(CERES_PROGRAM, method, data_flags)) for method in CERES_METHODS]
    else:
        print(f"{CERES_PROGRAM} is not built, so Ceres is skipped; ./dev extras installs Ceres")
    runs = [(split, run) for split, run in runs if run.method not in excluded_methods]
    directories = cache.get_directories(run for _, run in runs)
    return [
        {"method": run.method, "split": split, **read_rows(directory / "nist.csv")[0]}
        for (split, run), directory in zip(runs, directories, strict=True)
    ]


def format_tables(rows: Sequence[Row]) -> list[str]:
    header = ["Method", "Rows", "Solved", "`converged`", "Median rounds"]
    cells = [
        [
            row["method"],
            row["split"],
            f"{row['solved']} of {row['runs']}",
            row["converged"],
            row["median_rounds"],
        ]
        for row in rows
    ]
    return [format_table("NIST: runs with four digits in every parameter", header, cells)]
