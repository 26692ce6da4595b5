// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// The names in docs/methods.md. Each constant is set by name, to the default that the page gives.
#pragma once

#include <daho/daho.hpp>

#include "fixture.hpp"

namespace released_docs {

/// The mean answer of three robots on a ring after 1000 rounds of `method`.
Eigen::VectorXd solve_with(const auto& method) {
  const auto result =
      daho::solve(daho::Graph::ring(3), cost_of, start, {.max_rounds = 1000}, method);
  expect(result.status == daho::Status::max_rounds);
  return result.mean;
}

inline void check_methods() {
  const daho::Dinno dinno{.penalty = 0.5,
                          .penalty_growth = 1.0003,
                          .rate = 5e-3,
                          .last_rate = 5e-4,
                          .schedule_rounds = 2000,
                          .steps = 2};
  daho::PaperDaho paper;
  paper.penalty = 3;
  paper.lbfgs_steps = 5;
  paper.first_matrix = 0.2;
  paper.smoothing = 0.9;
  paper.switch_below = 0.7;
  paper.midpoint = 0.8;
  paper.sharpness = 10;
  paper.least_blend = 0.1;
  paper.most_blend = 0.9;
  paper.blend_rounds = 20;
  paper.hard_switch = false;
  paper.only = daho::Phase::none;
  paper.rate = 5e-4;
  paper.handover_rounds = 300;
  paper.dinno = dinno;
  static_assert(daho::Phase::lbfgs != daho::Phase::admm);
  const daho::Nids nids{.step_size = 0.005, .mixing = 0.5};
  const daho::Centralized central{
      .rate = 5e-3, .last_rate = 5e-4, .schedule_rounds = 2000, .steps = 5};

  constexpr double tolerance = 0.05;  // These constants suit another problem.
  for (const Eigen::VectorXd& answer :
       {solve_with(paper), solve_with(dinno), solve_with(nids),
        solve_with(daho::DlasRFtc{.first_step = 1e-6, .safety = 0.5, .smoothing = 0.5}),
        solve_with(daho::DlasRFtcAsPublished{}),  // The mean of the local optima is optimal here.
        solve_with(daho::Dsgd{.step_size = 0.005, .decay = 0.001}),
        solve_with(daho::Dsgt{.step_size = 0.005}),
        solve_with(daho::Dlbfgs{.step_size = 0.1, .damping = 1, .memory = 5}),
        solve_with(daho::Admm{.penalty = 1, .relaxation = 0.5, .accuracy = 1e-6}),
        solve_with(daho::Averaged<daho::Nids>{.method = nids, .recency = 15})}) {
    expect(is_optimal(answer, 3, tolerance));
  }
  auto optimizer = daho::centralize(3, cost_of, start, {.max_rounds = 1000}, central);
  while (optimizer.step()) continue;
  expect(is_optimal(optimizer.result().mean, 3, tolerance));
}

}  // namespace released_docs
