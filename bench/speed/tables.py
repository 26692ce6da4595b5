"""Turns the measurements into Markdown tables."""

from collections.abc import Iterable, Iterator
from typing import Any

Row = tuple[str, ...]
Timings = dict[str, dict[str, float]]

TARGET_ERROR = 1e-8  # The relative error at which the convex solvers stop.


def format_table(header: Row, rows: Iterable[Row]) -> str:
    lines = (header, ("---",) * len(header), *rows)
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def format_duration(seconds: float) -> str:
    units = ((1.0, "s"), (1e-3, "ms"), (1e-6, "µs"))
    # From 0.9995 units, three significant digits round to 1.
    size, unit = next((pair for pair in units if seconds >= 0.9995 * pair[0]), units[-1])
    return f"{seconds / size:.3g} {unit}"


def format_target_status(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def make_ratio_row(
    description: str, daho_seconds: float, other_seconds: float, target: float
) -> Row:
    """A row whose result is `other_seconds / daho_seconds`."""
    result = other_seconds / daho_seconds
    cells = (
        format_duration(daho_seconds),
        format_duration(other_seconds),
        f"{result:.2f}x",
        f"{target:g}x",
    )
    return (description, *cells, format_target_status(result >= target))


def format_pytorch_table(tasks: dict[str, Any]) -> str:
    rows = (
        (task, form, format_duration(result["seconds"]), f"{result['gradient_error']:.0e}")
        for task, forms in tasks.items()
        for form, result in forms.items()
    )
    return format_table(
        ("DiNNO", "PyTorch form", "A round", "Gradient's difference from ours"), rows
    )


def format_convex_table(timings: Timings, tvopt_results: dict[str, Any]) -> str:
    def format_cell(result: dict[str, Any]) -> str:
        if not result or result.get("error", 0) > TARGET_ERROR:
            return "not reached"
        per_unit = format_duration(result["seconds"] / result["rounds"])
        solver = f" ({result['solver']})" if "solver" in result else ""
        return f"{format_duration(result['seconds'])} = {result['rounds']:.0f} x {per_unit}{solver}"

    rows = (
        (
            name,
            *(format_cell(timings[f"reach/{name}/{method}"]) for method in ("daho", "nids")),
            format_cell(peer_results["gradient"]),
            format_cell(peer_results["admm"]),
        )
        for name, peer_results in tvopt_results.items()
    )
    return format_table(
        ("To 1e-8", "Default DAHO", "Our NIDS", "tvopt, gradients", "tvopt, ADMM"), rows
    )


def format_scaling_table(timings: Timings) -> str:
    def make_rows() -> Iterator[Row]:
        for name, result in timings.items():
            if name.startswith("growth/"):
                size = result["links"] * result["parameters"]
                yield (
                    name.removeprefix("growth/"),
                    format_duration(result["seconds"]),
                    f"{result['gradients']:.1f}",
                    f"{result['seconds'] / size * 1e9:.1f}",
                    f"{result['heap'] / size:.0f}",
                    f"{result['allocations']:.0f}",
                )

    per_unit = "a parameter and link"
    header = ("Growth", "A round", "Gradients a robot", f"ns {per_unit}", f"Bytes {per_unit}")
    return format_table((*header, "Allocations"), make_rows())


def format_remaining_table(timings: Timings) -> str:
    def format_note(result: dict[str, float]) -> str:
        if "flops" in result:
            return f"{result['flops'] / 1e9:.0f} GFLOP/s"
        if "bytes" in result:
            return f"{result['bytes'] / 1e9:.1f} GB/s"
        if "optimizer_share" in result:
            return f"{result['optimizer_share']:.0%} in the optimizer"
        return f"{result['rounds']:.0f} rounds" if "rounds" in result else ""

    rows = (
        (name, format_duration(result["seconds"]), format_note(result))
        for name, result in timings.items()
        if not name.startswith(("growth/", "reach/"))
    )
    return format_table(("Benchmark", "Time", "Note"), rows)
