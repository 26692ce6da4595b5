"""Times a DiNNO round in several forms of PyTorch, once each form's gradient has matched ours.

Usage: torch_dinno.py PROBLEMS.json THREADS ROUNDS. Prints JSON: seconds by task and form.
"""

import json
import statistics
import sys
import sysconfig
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
import torch_networks as networks
from torch import Tensor

Loss = Callable[[Tensor, Tensor, Tensor], Tensor]
Gradients = Callable[[Tensor, Tensor, Tensor], Tensor]
PENALTY = 0.5  # no constant changes the time of a round
LEARNING_RATE = 1e-3
MAX_GRADIENT_ERROR = 1e-3  # Relative to the norm of the C++ gradient.
DIGITS_SAMPLE_COUNT = 60_000  # The sizes of the data sets from which batches are drawn.
MAPPING_SAMPLE_COUNT = 400_000


def make_batched_gradients(loss: Loss, chunk_count: int = 1) -> Gradients:
    """The gradient of `loss`, over parts of the batch small enough to stay in cache."""

    def compute_gradients(x: Tensor, inputs: Tensor, labels: Tensor) -> Tensor:
        axis = labels.dim() - 1
        parts = zip(inputs.chunk(chunk_count, axis), labels.chunk(chunk_count, axis), strict=True)
        first, *rest = (torch.autograd.grad(loss(x, *part), x)[0] for part in parts)
        return sum(rest, first) / chunk_count if rest else first

    return compute_gradients


def make_sequential_gradients(loss: Loss, chunk_count: int = 1) -> Gradients:
    """The team's gradients, from one robot's loss."""
    compute_robot_gradient = make_batched_gradients(loss, chunk_count)

    def compute_gradients(x: Tensor, inputs: Tensor, labels: Tensor) -> Tensor:
        robot_data = zip(x.detach(), inputs, labels, strict=True)
        return torch.stack(
            [
                compute_robot_gradient(own_parameters.detach().requires_grad_(), *data)
                for own_parameters, *data in robot_data
            ]
        )

    return compute_gradients


@dataclass
class Team:
    """Robots that draw their batches from random data of the real size."""

    x: Tensor
    duals: Tensor
    adjacency: Tensor
    inputs: Tensor
    labels: Tensor
    batch_size: int

    def sample_batch(self, *shape: int) -> tuple[Tensor, Tensor]:
        rows = torch.randint(len(self.labels), shape)
        inputs = self.inputs.index_select(0, rows.flatten())
        return inputs.unflatten(0, shape), self.labels[rows]

    def run_reference_round(self, loss: Loss, step_count: int) -> None:
        """The usual research code: robot by robot, with the penalty under autograd."""
        previous = self.x.clone()
        for robot, own_parameters in enumerate(previous):
            neighbour_parameters = previous[self.adjacency[robot] > 0]
            self.duals[robot] += PENALTY * (own_parameters - neighbour_parameters).sum(0)
            midpoints = (own_parameters + neighbour_parameters) / 2
            x = own_parameters.clone().requires_grad_()
            adam = torch.optim.Adam([x], lr=LEARNING_RATE)
            for _ in range(step_count):
                adam.zero_grad()
                penalty = x @ self.duals[robot] + PENALTY * (x - midpoints).square().sum()
                (loss(x, *self.sample_batch(self.batch_size)) + penalty).backward()
                adam.step()
            self.x[robot] = x.detach()

    def run_fused_round(self, gradients: Gradients, step_count: int) -> None:
        """The same round with one fused Adam for the team, and a closed-form penalty gradient."""
        degrees = self.adjacency.sum(1, keepdim=True)
        own_sum, neighbour_sum = degrees * self.x, self.adjacency @ self.x
        self.duals.add_(own_sum - neighbour_sum, alpha=PENALTY)
        constant = self.duals.sub(own_sum + neighbour_sum, alpha=PENALTY)
        x = self.x.requires_grad_()
        adam = torch.optim.Adam([x], lr=LEARNING_RATE, fused=True)
        for _ in range(step_count):
            x.grad = gradients(x, *self.sample_batch(len(x), self.batch_size))
            x.grad.add_(constant).addcmul_(degrees, x.detach(), value=2 * PENALTY)
            adam.step()
        self.x = x.detach()


def check_gradient(gradients: Gradients, case: dict[str, Tensor], robot_count: int) -> float:
    """The relative difference from the C++ gradient. The other robots have another x."""
    x = torch.stack([case["x"] * 2] * (robot_count - 1) + [case["x"]]).requires_grad_()
    data = (torch.stack([case[key]] * robot_count) for key in ("inputs", "labels"))
    error = float((gradients(x, *data)[-1] - case["gradient"]).norm() / case["gradient"].norm())
    if not error < MAX_GRADIENT_ERROR:
        raise SystemExit(f"a PyTorch form's gradient differs from ours by {error:.1e}")
    return error


def time_forms(
    case: dict[str, Tensor],
    adjacency: Tensor,
    sample_count: int,
    reference_loss: Loss,
    forms: dict[str, Gradients],
    step_count: int,
    round_count: int,
) -> dict[str, dict[str, float]]:
    results = {}
    robot_count, batch_size = len(adjacency), len(case["labels"])
    rows = torch.randint(batch_size, (sample_count,))
    inputs, labels = case["inputs"][rows], case["labels"][rows]
    for name, gradients in {
        "robot by robot": make_sequential_gradients(reference_loss),
        **forms,
    }.items():
        error = check_gradient(gradients, case, robot_count)  # also compiles, and warms up
        x = case["x"].repeat(robot_count, 1)
        team = Team(x, torch.zeros_like(x), adjacency, inputs, labels, batch_size)
        seconds = []
        for _ in range(round_count):
            begin = time.perf_counter()
            if name in forms:
                team.run_fused_round(gradients, step_count)
            else:
                team.run_reference_round(reference_loss, step_count)
            seconds.append(time.perf_counter() - begin)
        results[name] = {"seconds": statistics.median_low(seconds), "gradient_error": error}
    return results


def compile_loss(loss: Loss) -> Loss:
    # The compiler searches Python's library directory first, where Debian keeps another LibTorch.
    # Linked with that one, the kernels crash or fall back to scalar code.
    sysconfig.get_config_vars()["LIBDIR"] = str(Path(torch.__file__).parent / "lib")
    result: Loss = torch.compile(loss, dynamic=False)
    return result


def main() -> None:
    problems = json.loads(Path(sys.argv[1]).read_text())
    torch.set_num_threads(int(sys.argv[2]))
    round_count = int(sys.argv[3])
    torch.manual_seed(1)
    digits, mapping = (
        {key: torch.tensor(rows, dtype=torch.float).squeeze(1) for key, rows in case.items()}
        for case in (problems["digits"], problems["mapping"])
    )
    digits["labels"] = digits["labels"].long()
    ring = torch.eye(10).roll(1, 0) + torch.eye(10).roll(-1, 0)
    digits_forms = {
        "grouped convolution": make_batched_gradients(networks.compute_grouped_digits_loss),
        "folded pooling": make_batched_gradients(networks.compute_folded_digits_loss),
        "folded pooling, compiled": make_batched_gradients(
            compile_loss(networks.compute_folded_digits_loss)
        ),
    }
    mapping_forms = {
        "batched, in chunks": make_batched_gradients(
            networks.compute_batched_mapping_loss, chunk_count=25
        ),
        "compiled, in chunks": make_sequential_gradients(
            compile_loss(networks.compute_mapping_loss), chunk_count=5
        ),
    }
    results = {
        f"digits, {step_count} steps": time_forms(
            digits,
            ring,
            DIGITS_SAMPLE_COUNT,
            networks.compute_digits_loss,
            digits_forms,
            step_count,
            10 * round_count,
        )
        for step_count in (5, 2)
    }
    results["mapping"] = time_forms(
        mapping,
        1 - torch.eye(7),
        MAPPING_SAMPLE_COUNT,
        networks.compute_mapping_loss,
        mapping_forms,
        5,
        round_count,
    )
    json.dump({"version": torch.__version__, "tasks": results}, sys.stdout)


if __name__ == "__main__":
    main()
