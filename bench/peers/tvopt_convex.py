"""Times tvopt's solvers to an error of 1e-8 on the convex problems, each at its best constants.

Usage: tvopt_convex.py PROBLEMS.json. Prints JSON: for each problem, the fastest solver that uses
only gradients, and ADMM, which also gets an exact local solve. The search is not timed.
"""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tvopt import costs, distributed_solvers, networks, sets

TOLERANCE = 1e-8
MAX_ROUNDS = 1000
DIVERGENCE_ERROR = 1e3  # A solver is stopped at this relative error.
REPEAT_COUNT = 3  # The reported time is the minimum of this many runs.
Array = Any
Solver = Callable[..., Any]


class LogisticCost(costs.Cost):
    """weight * sum(log(1 + exp(rows x))) + ridge / 2 * |x|^2, vectorized."""

    def __init__(self, rows: Array, weight: float, ridge: float) -> None:
        self.rows, self.weight, self.ridge = np.array(rows), weight, ridge
        super().__init__(sets.R(self.rows.shape[1], 1))
        self.smooth = 2
        self.last_solution = np.zeros(self.dom.shape)

    def gradient(self, x: Array) -> Array:
        return self.weight * self.rows.T @ (1 / (1 + np.exp(-self.rows @ x))) + self.ridge * x

    def hessian(self, x: Array) -> Array:
        slopes = 1 / (2 + 2 * np.cosh(self.rows @ x))
        return self.weight * self.rows.T @ (slopes * self.rows) + self.ridge * np.eye(len(x))

    def proximal(self, x: Array, penalty: float = 1) -> Array:
        """One Newton step from the last solution: the same limit, far faster than tvopt's own."""
        y = self.last_solution
        curvature = np.eye(len(x)) + penalty * self.hessian(y)
        self.last_solution = y - np.linalg.solve(curvature, penalty * self.gradient(y) + y - x)
        return self.last_solution


def make_costs(problem: dict[str, Any]) -> list[Any]:
    return [
        LogisticCost(**cost) if "rows" in cost else costs.Quadratic(cost["hessian"], cost["slope"])
        for cost in problem["costs"]
    ]


class MonitoredCost(costs.SeparableCost):
    """Stops a solver, which has no callback, at TOLERANCE or at DIVERGENCE_ERROR."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(make_costs(problem))
        self.optimum = np.array(problem["optimum"])[..., None]
        self.x = np.zeros(self.dom.shape)
        self.rounds = 0
        self.has_reached_target = False

    def check_termination(self, x: Array) -> None:
        error = np.linalg.norm(x - self.optimum, axis=0).max() / np.linalg.norm(self.optimum)
        self.has_reached_target = error <= TOLERANCE
        if self.has_reached_target or not error < DIVERGENCE_ERROR:
            raise StopIteration

    def gradient(self, x: Array) -> Array:
        self.check_termination(x)
        self.rounds += 1
        return super().gradient(x)

    def proximal(self, x: Array, penalty: float, i: int) -> Array:
        self.x[..., i] = super().proximal(x, penalty=penalty, i=i)
        if i == self.N - 1:
            self.rounds += 1
            self.check_termination(self.x)
        return self.x[..., i]


def make_gradient_solvers(max_curvature: float) -> Iterator[tuple[str, Solver]]:
    for name in ("nids", "pg_extra", "aug_dgm"):
        for step in 2 ** np.arange(2.5, -3, -0.5) / max_curvature:
            yield f"{name}, step {step:.2g}", partial(getattr(distributed_solvers, name), step=step)


def make_admm_solvers(median_curvature: float) -> Iterator[tuple[str, Solver]]:
    for penalty in median_curvature * 2 ** np.array(sorted(np.arange(-4, 3, 0.5), key=abs)):
        for relaxation in (0.95, 0.8):
            solver = partial(distributed_solvers.admm, penalty=penalty, rel=relaxation)
            yield f"admm, penalty {penalty:.2g}, relaxation {relaxation}", solver


def time_best_solver(
    problem: dict[str, Any], solvers: Iterator[tuple[str, Solver]]
) -> dict[str, Any]:
    """The setting with the fewest rounds, timed without `MonitoredCost`."""

    def time_solver(solver: Solver, cost: Any, rounds: int) -> float:
        network = networks.Network(networks.circle_graph(cost.N))
        begin = time.perf_counter()
        with contextlib.suppress(StopIteration), np.errstate(all="ignore"):
            solver({"f": cost, "network": network}, num_iter=rounds)
        return time.perf_counter() - begin

    best, rounds = None, MAX_ROUNDS
    for name, solver in solvers:
        monitored = MonitoredCost(problem)
        time_solver(solver, monitored, rounds)
        if monitored.has_reached_target:
            best, rounds = (name, solver), monitored.rounds
    if best is None:
        return {}
    seconds = min(
        time_solver(best[1], costs.SeparableCost(make_costs(problem)), rounds)
        for _ in range(REPEAT_COUNT)
    )
    return {"solver": best[0], "rounds": rounds, "seconds": seconds}


def main() -> None:
    results = {}
    for name, problem in json.loads(Path(sys.argv[1]).read_text())["convex"].items():
        optimum = np.array(problem["optimum"])
        hessians = [cost.hessian(optimum) for cost in make_costs(problem)]
        max_curvature = max(np.linalg.norm(hessian, 2) for hessian in hessians)
        median_curvature = np.median([np.trace(hessian) / len(optimum) for hessian in hessians])
        results[name] = {
            "gradient": time_best_solver(problem, make_gradient_solvers(max_curvature)),
            "admm": time_best_solver(problem, make_admm_solvers(median_curvature)),
        }
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
