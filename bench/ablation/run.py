"""Turns off each mechanism of default DAHO in turn, and writes the ablation tables as Markdown."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

RULES = ("deterministic", "sampled")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench ablation", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=RULES, default=RULES)
    add("--size", choices=("quick", "full"), default="full", help="quick is a tenth of the work")
    add("--seeds", type=int, default=1, metavar="N", help="runs of each neural network")
    add(
        "--data",
        type=Path,
        metavar="DIR",
        help="holds mnist/ and nist/ (default: built-in data, and no NIST columns)",
    )
    add("--fashion", type=Path, metavar="DIR", help="Fashion-MNIST (default: Debian's package)")
    add("--jobs", type=int, default=os.cpu_count() or 1, help="tables at a time, one thread each")
    add("--programs", type=Path, default=Path("build/release/bin"), metavar="DIR")
    add("--out", type=Path, default=Path("out/ablation"), metavar="DIR")
    flags = parser.parse_args()
    for name in ("jobs", "seeds"):
        if getattr(flags, name) < 1:
            parser.error(f"--{name} is {getattr(flags, name)}, but must be at least 1")
    return flags


def make_command(flags: argparse.Namespace) -> list[str]:
    command = [flags.programs / "daho-ablation", "--seeds", flags.seeds]
    if flags.size == "quick":
        command.append("--quick")
    if flags.data:
        command += ["--mnist", flags.data / "mnist", "--nist", flags.data / "nist"]
    if flags.fashion:
        command += ["--fashion", flags.fashion]
    return [str(argument) for argument in command]


def write_table(command: list[str], name: str, output_directory: Path) -> bool:
    """Measures one table, prints it and writes NAME.md. Returns whether the program succeeded."""
    path = output_directory / f"{name}.md"
    path.unlink(missing_ok=True)
    process = subprocess.run([*command, "--table", name], stdout=subprocess.PIPE, check=False)
    if process.returncode != 0:
        print(f"{name} failed with status {process.returncode}", file=sys.stderr)
        return False
    path.write_bytes(process.stdout)
    print(f"### {name}\n\n{process.stdout.decode()}", flush=True)
    return True


def main() -> int:
    flags = parse_arguments()
    command = make_command(flags)
    output_directory = flags.out / flags.size
    try:
        all_names = subprocess.check_output(command, text=True).split()
        names = [name for name in all_names if name.startswith(tuple(flags.only))]
        output_directory.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(flags.jobs) as pool:
            successes = list(pool.map(lambda n: write_table(command, n, output_directory), names))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"ablation: {error}", file=sys.stderr)
        return 1
    print(f"The tables are in {output_directory}")
    return 0 if all(successes) else 1


if __name__ == "__main__":
    sys.exit(main())
