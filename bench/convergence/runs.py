"""Runs the benchmark's programs, once for each command line, and reads their output files."""

import csv
import hashlib
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

Row = dict[str, str]


class RunError(Exception):
    """A program rejected its command line or its data."""


@dataclass(frozen=True)
class Run:
    program: str
    method: str
    flags: tuple[str, ...]

    @property
    def name(self) -> str:
        key = hashlib.sha256("\0".join(self.flags).encode()).hexdigest()[:12]
        return f"{self.program}/{self.method}-{key}"


@dataclass
class RunCache:
    """The runs on disk. A run is reused if it completed, unless it is of `rerun_methods`."""

    directory: Path
    program_directory: Path
    job_count: int
    rerun_methods: Sequence[str] = ()
    completed_runs: set[Run] = field(default_factory=set)

    def get_directories(self, runs: Iterable[Run]) -> list[Path]:
        """The output directory of each run, after running those that are missing."""
        requested_runs = list(runs)
        with ThreadPoolExecutor(self.job_count) as pool:
            list(pool.map(self._run_if_missing, dict.fromkeys(requested_runs)))
        return [self.directory / run.name for run in requested_runs]

    def _run_if_missing(self, run: Run) -> None:
        output_directory = self.directory / run.name
        log_path = output_directory / "log.txt"  # Written last, so an interrupted run has none.
        if log_path.exists() and (
            run.method not in self.rerun_methods or run in self.completed_runs
        ):
            return
        shutil.rmtree(output_directory, ignore_errors=True)
        output_directory.mkdir(parents=True)
        arguments = ["--method", run.method, *run.flags]
        print(run.program, *arguments, flush=True)
        command = [
            str(self.program_directory / run.program),
            *arguments,
            "--out",
            str(output_directory),
        ]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode != 0 and "diverged" not in process.stderr:
            raise RunError(
                process.stderr.strip() or f"{run.program} exited with {process.returncode}"
            )
        for checkpoint in output_directory.glob("checkpoint*"):
            checkpoint.unlink()
        log_path.write_text(process.stdout + process.stderr)
        self.completed_runs.add(run)


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def read_scores(directory: Path) -> dict[int, float]:
    """A run's score in each round in which it was scored."""
    return {int(row["round"]): float(row["score"]) for row in read_rows(directory / "metrics.csv")}
