#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "daho/core/method.hpp"
#include "daho/detail/consensus/team_decision.hpp"
#include "daho/detail/deterministic/drift.hpp"
#include "daho/detail/deterministic/parameters.hpp"
#include "daho/detail/deterministic/reduction.hpp"
#include "daho/detail/deterministic/team.hpp"

namespace daho::detail {

/// What the robots report at the end of a cycle.
struct CycleReport {
  PenaltyStatistics penalty{};
  anderson::Products products{};
  ConvergenceMetrics metrics{};
  double penalty_multiplier = 0;  ///< The largest that a robot has adopted on its own.
  /// In a cycle that probes it, if a block has several parameters: each parameter's curvature.
  std::optional<Eigen::ArrayXd> curvature{};
  DriftStatistics drift{};
  bool lacks_scales = false;   ///< A robot has missed the plan with the `PenaltyScales`.
  bool has_recovered = false;  ///< The blend has begun, but every local model has been accurate.

  void add(const CycleReport& other) {
    penalty.add(other.penalty);
    products.add(other.products);
    metrics.add(other.metrics);
    penalty_multiplier = std::max(penalty_multiplier, other.penalty_multiplier);
    if (!other.curvature || (curvature && curvature->size() != other.curvature->size()))
      curvature.reset();
    for (Eigen::Index k = 0; curvature && k < curvature->size(); ++k) {
      (*curvature)[k] = saturate((*curvature)[k] + (*other.curvature)[k]);
    }
    drift.add(other.drift);
    lacks_scales = lacks_scales || other.lacks_scales;
    has_recovered = has_recovered && other.has_recovered;
  }
  void visit(auto& v) {
    v(penalty, products, metrics, penalty_multiplier);
    if (v.version() >= 2) v(curvature, drift, lacks_scales, has_recovered);
  }
};

/// What the team does in the next cycle.
struct CyclePlan {
  std::uint32_t id = 0;
  std::uint32_t base_id = 0;  ///< The last plan under which the team iterated.
  int robot_count = 0;        ///< The robots whose costs the perturbation test covers.
  int snapshot_interval = 0;  ///< In rounds. With 0, the cycle only probes the curvature.
  BlockPenalty penalty;
  anderson::Coefficients coefficients;
  PerturbationTest test;
  std::uint32_t scales_id = 0;  ///< The plan that has the `scales` in effect. With 0, all are 1.
  PenaltyScales scales;         ///< Only that plan carries them.
  double prediction_gain =
      0;  ///< At a change of its cost, a robot repeats this much of its `Drift`.
  bool resets_switch = false;  ///< The team returns to its second-order phase.

  /// The `base_id` of the next plan. No robot iterates once the test has ended.
  [[nodiscard]] std::uint32_t get_next_base_id() const { return test.has_ended() ? base_id : id; }

  void visit(auto& v) {
    v(id, base_id, robot_count, snapshot_interval, penalty, coefficients, test);
    if (v.version() >= 2) v(scales_id, scales, prediction_gain, resets_switch);
    v.expect(snapshot_interval >= 0 && snapshot_interval <= 1 << 24);
  }
};

/// Decides the penalty, the extrapolation and the convergence test for each cycle. Every robot has
/// one, and the root's is used.
template <class Scalar>
class CyclePlanner {
 public:
  /// `parameters` must outlive this.
  CyclePlanner(const Setup<Scalar>& setup, const DeterministicParameters& parameters)
      : parameters_(&parameters),
        test_settings_{parameters.test, setup.options.template tolerance_for<Scalar>()},
        team_(setup, parameters.discovery_rounds),
        coefficient_solver_(parameters.anderson, epsilon<Scalar>) {}

  [[nodiscard]] const PerturbationTestSettings& get_test_settings() const { return test_settings_; }

  [[nodiscard]] const Team& get_team() const { return team_; }

  /// Whether `metrics` end the test with a result that is final; see `Team::is_result_final`.
  [[nodiscard]] bool is_team_finished(const CyclePlan& plan, const ConvergenceMetrics& metrics,
                                      int tree_depth) const {
    return team_.is_result_final(plan.robot_count) &&
           plan.test.is_ended_by(metrics, tree_depth, test_settings_);
  }

  /// Turns the last `plan`, which has been in effect for `age` rounds, into the next.
  void update_plan(const CycleReport& total, CyclePlan& plan, DecisionMetadata& metadata, int age) {
    const bool is_continued = plan.id == last_issued_id_;
    const bool is_finished = is_team_finished(plan, total.metrics, metadata.tree_depth);
    const int robot_count = is_finished ? plan.robot_count : metadata.robot_count;
    const bool is_same_team = plan.robot_count == robot_count;
    plan.base_id = plan.get_next_base_id();
    plan.id = last_issued_id_ = metadata.get_decision_id();
    plan.robot_count = robot_count;
    plan.coefficients = {};
    plan.scales = {};
    plan.prediction_gain = total.drift.get_prediction_gain();
    plan.resets_switch = total.has_recovered;
    if (plan.snapshot_interval > 0 && is_same_team && !total.lacks_scales) {
      // The extrapolation uses the newest snapshots, so the plan waits for the next one.
      const int phase = (age + std::max(metadata.flood_time, 1)) % plan.snapshot_interval;
      if (phase > 0) {
        metadata.effective_time += static_cast<std::uint32_t>(plan.snapshot_interval - phase);
      }
      continue_solve(total, plan, metadata.tree_depth, is_continued);
    } else if (!restart_solve(total, plan, metadata)) {
      plan.snapshot_interval = 0;
      return;
    }
    const auto snapshot_count = static_cast<int>(parameters_->snapshots_per_flood);
    plan.snapshot_interval =
        std::max(1, (metadata.flood_time + snapshot_count - 1) / snapshot_count);
  }

  void visit(auto& v) { v(coefficient_solver_, last_issued_id_); }

 private:
  // Another set of robots is another problem. Returns whether the last cycle probed its curvature.
  bool restart_solve(const CycleReport& total, CyclePlan& plan, const DecisionMetadata& metadata) {
    plan.test = {};
    coefficient_solver_.reset();
    if (plan.snapshot_interval > 0 || team_.is_discovering(metadata.robot_count, metadata))
      return false;
    plan.penalty.initialize(total.penalty, metadata.tree_depth, parameters_->penalty);
    plan.penalty.multiply_by<Scalar>(1);
    plan.scales_id = total.curvature ? plan.id : 0;
    if (total.curvature) plan.scales = {*total.curvature, parameters_->penalty};
    return true;
  }

  void continue_solve(const CycleReport& total, CyclePlan& plan, int tree_depth,
                      bool is_continued) {
    PerturbationTest& test = plan.test;
    test.update(total.metrics, tree_depth, test_settings_);
    // A robot without links needs no extrapolation: its penalty keeps falling, until the local
    // solver does all the work.
    const bool has_links = tree_depth > 0;
    if (has_links) {
      plan.coefficients = test.may_extrapolate() ? coefficient_solver_.compute_coefficients(
                                                       total.products, is_continued)
                                                 : coefficient_solver_.compute_mean_coefficients();
    }
    if (test.starts_trial()) coefficient_solver_.reset();
    plan.penalty.multiply_by<Scalar>(std::max(1.0, total.penalty_multiplier));
    if (test.starts_trial() || test.has_ended()) return;
    const PenaltyParameters& p = parameters_->penalty;
    if (has_links && total.drift.is_measured()) {
      plan.penalty.match_drift(total.drift.curvature / total.drift.penalty_norm,
                               total.penalty.concavity, p);
    } else if (!plan.penalty.balance(total.penalty, p)) {
      return;
    }
    plan.penalty.multiply_by<Scalar>(1);
    if (has_links) test.reset_progress();
  }

  const DeterministicParameters* parameters_;
  PerturbationTestSettings test_settings_;
  Team team_;
  anderson::CoefficientSolver coefficient_solver_;
  std::uint32_t last_issued_id_ = 0;
};

}  // namespace daho::detail
