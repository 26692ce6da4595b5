#pragma once

#include <concepts>
#include <limits>
#include <optional>

#include "daho/core/status.hpp"
#include "daho/detail/consensus/neighbour_table.hpp"
#include "daho/detail/consensus/team_decision.hpp"
#include "daho/local/soft_switch.hpp"
#include "daho/local/trust_ratio.hpp"

namespace daho::detail {

/// What the soft switch and DLAS prescribe for one local solve.
struct LocalSolveSettings {
  double blend_weight = 0;  ///< The weight of the first-order update in Eq. 18 (tau).
  double step_size = 0;     ///< The team's step size (gamma), in units of 1 / total penalty.
};

/// What one local solve measured, for the trust ratio and DLAS.
struct LocalSolveSummary {
  Reduction reduction;
  /// A secant estimate of the subproblem's curvature, in units of the total penalty, or NaN.
  double lipschitz = std::numeric_limits<double>::quiet_NaN();
};

/// The settings that a rule gives the parts which `DahoRobot` runs for it.
struct PartParameters {
  SoftSwitch::Parameters soft_switch{};
  TrustRatio::Parameters trust_ratio{};
  double initial_step_size = 0.1;    ///< DLAS's eta_0, in units of 1 / total penalty.
  double step_size_safety = 1;       ///< DLAS's alpha: the step is at most alpha / Lipschitz.
  double step_size_smoothing = 0.5;  ///< DLAS's kappa: the weight of past Lipschitz estimates.
};

/// A rule is one form of DAHO's ADMM update. It owns the iterate, the duals and the local solver.
///
/// It names four types: `Link`, its state for one neighbour; `EdgeMessage`, what it sends there;
/// `Aggregate`, what the team sums, with `add`; and `Decision`, what the root makes of that sum.
template <class R>
concept Rule = requires(R& rule, const R& view,
                        NeighbourTable<typename R::Link, typename R::EdgeMessage>& neighbours,
                        std::optional<typename R::EdgeMessage>& message, int in_range_count,
                        typename R::Decision& decision, DecisionMetadata& metadata) {
  // The receiver is null before its first message. An empty `message` sends nothing.
  view.write_message(neighbours.find(0), message);
  // Reads each neighbour's `message`, and does a round's local solve. Empty if it skips the round.
  {
    rule.take_step(neighbours, in_range_count, LocalSolveSettings{})
  } -> std::same_as<std::optional<LocalSolveSummary>>;
  // This robot's term of the team's sum. Empty if it is not ready.
  { rule.make_contribution(neighbours) } -> std::same_as<std::optional<typename R::Aggregate>>;
  // On the root: turns the last `decision` into the next. It may postpone the effective time.
  rule.compute_decision(typename R::Aggregate{}, decision, metadata);
  // On every robot, when a decision takes effect.
  rule.apply_decision(decision, metadata, neighbours);
  // This robot's weight in the team's mean trust ratio and step size.
  { view.get_aggregation_weight() } -> std::same_as<double>;
  { view.get_status() } -> std::same_as<Status>;
  view.parameters();
  view.iterate();
  rule.cost_changed();
};

}  // namespace daho::detail
