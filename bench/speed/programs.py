"""Runs our programs and the peers' scripts, and reads their measurements."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PEERS_DIRECTORY = Path(__file__).resolve().parents[1] / "peers"
# Shared memory only, with settings that work in a container.
OPEN_MPI_SETTINGS = (
    "ALLOW_RUN_AS_ROOT=1",
    "ALLOW_RUN_AS_ROOT_CONFIRM=1",
    "MCA_rmaps_base_oversubscribe=1",
    "MCA_pml=ob1",
    "MCA_btl=self,vader",
    "MCA_btl_vader_single_copy_mechanism=none",
)


def run_command(*command: object, environment: dict[str, str] | None = None) -> str:
    arguments = [str(word) for word in command]
    print(" ".join(arguments), file=sys.stderr)
    process = subprocess.run(
        arguments, capture_output=True, text=True, env=environment, check=False
    )
    if process.returncode != 0:
        raise SystemExit(f"{process.stderr}{arguments[0]} exited with status {process.returncode}")
    return process.stdout


@dataclass
class ExampleRun:
    """One run of an example: the rows of its metrics.csv, and the whole command's seconds."""

    rounds: list[int]
    seconds: list[float]
    scores: list[float]
    wall_seconds: float

    @property
    def seconds_per_round(self) -> float:
        return self.seconds[-1] / self.rounds[-1]

    def find_first_at_score(self, score: float) -> tuple[float, float]:
        """The seconds and the round at which the score was first reached, or infinities."""
        rows = zip(self.seconds, self.rounds, self.scores, strict=True)
        return next(((s, r) for s, r, value in rows if value >= score), (float("inf"),) * 2)


@dataclass
class Programs:
    """The programs of one build."""

    build_directory: Path
    mnist_directory: Path

    @property
    def program_directory(self) -> Path:
        return self.build_directory / "bin"

    def get_mpi_launcher(self) -> list[str]:
        """The command prefix for two MPI ranks, or an empty list if the build has no MPI."""
        cache = (self.build_directory / "CMakeCache.txt").read_text()
        match = re.search(r"^MPIEXEC_EXECUTABLE:FILEPATH=(/.*)", cache, re.MULTILINE)
        if match is None or "MPI_CXX_HEADER_DIR:PATH=/" not in cache:
            return []
        return ["env", *(f"OMPI_{setting}" for setting in OPEN_MPI_SETTINGS), match[1], "-n", "2"]

    def run_example(
        self, task: str, launcher: Sequence[str] = (), /, **flags: object
    ) -> ExampleRun:
        arguments: list[object] = (
            ["--data", self.mnist_directory] if task == "mnist" else ["--no-picture"]
        )
        for name, value in flags.items():
            arguments += ["--" + name.replace("_", "-"), value]
        with tempfile.TemporaryDirectory() as output_directory:
            begin = time.perf_counter()
            run_command(
                *launcher,
                self.program_directory / f"daho-{task}",
                "--out",
                output_directory,
                *arguments,
            )
            wall_seconds = time.perf_counter() - begin
            rows = list(
                csv.DictReader((Path(output_directory) / "metrics.csv").read_text().splitlines())
            )
        seconds, scores = ([float(row[key]) for row in rows] for key in ("seconds", "score"))
        return ExampleRun([int(row["round"]) for row in rows], seconds, scores, wall_seconds)

    def run_benchmarks(self, *flags: str) -> dict[str, dict[str, float]]:
        """Google Benchmark's results by name, each with `seconds` and its counters."""
        command = (self.program_directory / "daho-speed", "--benchmark_format=json", *flags)
        results = {}
        for entry in json.loads(run_command(*command, "--data", self.mnist_directory))[
            "benchmarks"
        ]:
            if entry.get("error_occurred"):
                raise SystemExit(f"{entry['name']}: {entry['error_message']}")
            parts = entry["name"].split("/")
            name = "/".join(p for p in parts if not p.startswith(("real_time", "iterations:")))
            results[name] = entry | {"seconds": entry["real_time"] * 1e-6}
        return results

    def run_peer(self, script: str, *arguments: object) -> Any:
        # By default glibc returns each large tensor's memory to the system, which slows PyTorch.
        malloc_settings = {
            f"MALLOC_{limit}_THRESHOLD_": str(2**31 - 1) for limit in ("MMAP", "TRIM")
        }
        with tempfile.TemporaryDirectory() as directory:
            problems = Path(directory) / "problems.json"
            run_command(self.program_directory / "daho-speed", "--export", problems)
            command = (sys.executable, PEERS_DIRECTORY / script, problems, *arguments)
            return json.loads(run_command(*command, environment=os.environ | malloc_settings))
