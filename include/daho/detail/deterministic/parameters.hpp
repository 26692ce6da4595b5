#pragma once

#include <cstdint>

#include "daho/detail/deterministic/anderson_solver.hpp"
#include "daho/detail/deterministic/local_perturbation_test.hpp"
#include "daho/detail/deterministic/local_solver.hpp"
#include "daho/detail/deterministic/penalty.hpp"
#include "daho/detail/newton/parameters.hpp"
#include "daho/detail/rule.hpp"

namespace daho::detail {

/// The tuned numbers of the deterministic rule.
struct DeterministicParameters {
  /// The fraction of its residual by which an edge variable moves. Textbook ADMM has 0.5. It is a
  /// `float`, so that both scalars use the same value.
  double relaxation = 0.85F;
  /// The snapshots that are taken in the time of one flood, or fewer if that is under a round each.
  std::int64_t snapshots_per_flood = 3;
  /// For this many rounds, a group that has not counted the whole team plans nothing.
  std::int64_t discovery_rounds = 20;
  /// After costs that change faster than a Newton search ends, ADMM runs alone for this many
  /// rounds.
  std::int64_t tracking_rounds = 100;
  double max_prediction = 1;  ///< The fraction of its `Drift` that a robot may repeat.
  /// If the team's sums take this many rounds for each robot to stabilize, ADMM runs alone for
  /// good.
  std::int64_t cycle_timeout = 300;
  /// A search has failed after this many cycles in which a convex model was far from the cost.
  double max_mismatch_count = 12;

  NewtonParameters newton{};
  PartParameters parts{};
  DeterministicSolverParameters solver{};
  PenaltyParameters penalty{};
  anderson::Parameters anderson{};
  PerturbationTestParameters test{};
  LocalPerturbationTestParameters local_test{};
};

}  // namespace daho::detail
