#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace daho::detail {

/// Distances and residuals are in units of each parameter's allowed error.
struct PerturbationTestParameters {
  double relative_perturbation = 0.05;  ///< A perturbation is this fraction of each parameter,
  double min_gain = 20;                 ///< but at least this many allowed errors,
  double max_gain = 300;                ///< and at most this many, to stay in the optimum's basin.
  double max_return_distance = 0.5;     ///< A trial passes within this distance of the reference.
  /// A trial misses a weak direction about once in `gain` times, so gain^trials must exceed this.
  double min_odds = 5e4;
  std::int64_t max_attempt_count = 5;  ///< After this many reference points the run is stalled.
  double residual_factor = 0.01;       ///< Each attempt asks for this times the last residual,
  double noise_cycle_count = 3;    ///< or for this many cycles without progress, doubled each time.
  double stall_cycle_count = 100;  ///< This many cycles without progress stall the run,
  double max_stall_residual = 1e-5;  ///< if the relative residual is below this.
  double saddle_residual = 1e-3;     ///< Concavity at a relative residual below this is a risk.
  std::int64_t avoids_saddles = 1;   ///< 0 extrapolates near concavity too.
  std::int64_t may_reset_duals = 1;  ///< 0 keeps duals whose rounding exceeds the allowed error.
};

/// The parameters of the test, with the run's relative tolerance.
struct PerturbationTestSettings : PerturbationTestParameters {
  double tolerance = 0;

  /// The length of a perturbation, in allowed errors.
  [[nodiscard]] double get_gain() const {
    return std::clamp(relative_perturbation / tolerance, min_gain, max_gain);
  }
};

/// One cycle's maxima over the robots and the parameters, in units of the allowed error.
struct ConvergenceMetrics {
  double max_residual = 0;         ///< Of the last step, and of each edge.
  double distance = 0;             ///< From the reference point.
  double tolerance_inflation = 1;  ///< The allowed error over tolerance * |x|, due to rounding.
  bool has_large_duals = false;    ///< An edge variable's rounding exceeds the allowed error.
  bool is_invalidated = false;     ///< A cost has changed, or a robot has missed a decision.
  bool has_concavity = false;      ///< A robot has met negative curvature.
  bool is_cost_varying = true;     ///< Some cost has a slope at the reference, or rises from it.

  void add(const ConvergenceMetrics& other) {
    max_residual = std::max(max_residual, other.max_residual);
    distance = std::max(distance, other.distance);
    tolerance_inflation = std::max(tolerance_inflation, other.tolerance_inflation);
    has_large_duals = has_large_duals || other.has_large_duals;
    is_invalidated = is_invalidated || other.is_invalidated;
    has_concavity = has_concavity || other.has_concavity;
    is_cost_varying = is_cost_varying || other.is_cost_varying;
  }
  void visit(auto& v) {
    v(max_residual, distance, tolerance_inflation, has_large_duals, is_invalidated, has_concavity);
    if (v.version() >= 2) v(is_cost_varying);
  }
};

/// The team's state in the randomized test that decides `converged`.
///
/// A small residual is not enough: along a direction of weak curvature it is small at any distance
/// from the optimum. So the team saves a reference point, and perturbs every parameter, in one
/// direction and then in the opposite one. Only from an optimum does it return in every trial.
class PerturbationTest {
 public:
  enum class Stage : std::uint8_t { solving, perturbed, passed, stalled };

  /// Advances the test by the `metrics` of one cycle, on a tree of `tree_depth`.
  void update(const ConvergenceMetrics& metrics, int tree_depth,
              const PerturbationTestSettings& settings) {
    action_ = Action::none;
    const double residual = metrics.max_residual;
    cycles_without_progress_ = residual < best_residual_ / 2 ? 0 : cycles_without_progress_ + 1;
    if (cycles_without_progress_ == 0) best_residual_ = residual;
    const bool is_near_end =
        is_perturbed() || residual * settings.tolerance < settings.saddle_residual;
    if (settings.avoids_saddles != 0 && metrics.has_concavity && !may_be_saddle_ && is_near_end) {
      may_be_saddle_ = true;
      is_trial_invalid_ = is_perturbed();
    }
    const bool has_returned = metrics.distance <= settings.max_return_distance && residual <= 1;
    const bool is_stuck =
        cycles_without_progress_ >= settings.stall_cycle_count &&
        residual <= std::max(1.0, settings.max_stall_residual / settings.tolerance);
    const bool may_reset_duals =
        settings.may_reset_duals != 0 && !has_reset_duals_ && tree_depth > 0;
    if (metrics.is_invalidated) {
      *this = {};
    } else if (has_ended()) {
      return;
    } else if ((is_stuck || (is_perturbed() && metrics.has_large_duals)) && may_reset_duals) {
      restart_without_duals();
    } else if (is_perturbed() && has_returned && !metrics.has_large_duals) {
      // A constant cost, as when all gradients underflow, passes every trial and shows nothing.
      if (return_count_ == 0 && !metrics.is_cost_varying) return enter_stage(Stage::stalled);
      return_count_ = is_trial_invalid_ ? 0 : return_count_ + 1;
      enter_stage(has_enough_returns(settings) ? Stage::passed : Stage::perturbed);
    } else if (is_ready_for_attempt(metrics, tree_depth, settings)) {
      return_count_ = 0;
      enter_stage(++attempt_count_ <= settings.max_attempt_count ? Stage::perturbed
                                                                 : Stage::stalled);
    } else if (is_stuck) {
      enter_stage(Stage::stalled);  // The rounding noise is above the tolerance.
    }
  }

  /// Whether the test has ended after an `update` with these arguments.
  [[nodiscard]] bool is_ended_by(const ConvergenceMetrics& metrics, int tree_depth,
                                 const PerturbationTestSettings& settings) const {
    PerturbationTest next = *this;
    next.update(metrics, tree_depth, settings);
    return next.has_ended();
  }

  /// Call when the iteration changes, since its earlier residuals are then no measure of progress.
  void reset_progress() { best_residual_ = unknown_residual; }

  [[nodiscard]] Stage get_stage() const { return stage_; }
  /// Whether this cycle begins with a perturbation.
  [[nodiscard]] bool starts_trial() const { return action_ == Action::perturb; }
  /// Whether that trial is an attempt's first, before which the reference point is saved.
  [[nodiscard]] bool starts_attempt() const { return starts_trial() && return_count_ == 0; }
  /// Whether this cycle begins by setting all duals to zero.
  [[nodiscard]] bool resets_duals() const { return action_ == Action::reset_duals; }
  /// The trials that this attempt has passed.
  [[nodiscard]] int get_return_count() const { return return_count_; }
  [[nodiscard]] bool is_perturbed() const { return stage_ == Stage::perturbed; }
  [[nodiscard]] bool has_ended() const {
    return stage_ == Stage::passed || stage_ == Stage::stalled;
  }

  /// Anderson extrapolation converges to saddles as readily as to minima, so it may not bring the
  /// team back to a reference point near which some cost is concave.
  [[nodiscard]] bool may_extrapolate() const { return !may_be_saddle_ || stage_ == Stage::solving; }

  void visit(auto& v) {
    v(stage_, action_, may_be_saddle_, is_trial_invalid_, has_reset_duals_, attempt_count_,
      return_count_, cycles_without_progress_, best_residual_);
  }

 private:
  enum class Action : std::uint8_t { none, perturb, reset_duals };

  static constexpr double unknown_residual = 1e300;  // Messages cannot hold infinity.

  // The residual, summed along the tree, is within the tolerance, or has reached rounding noise.
  [[nodiscard]] bool is_ready_for_attempt(const ConvergenceMetrics& metrics, int tree_depth,
                                          const PerturbationTestSettings& settings) const {
    const double error = metrics.max_residual * metrics.tolerance_inflation * (tree_depth + 1);
    const double noise_cycle_count = settings.noise_cycle_count * std::exp2(attempt_count_);
    return error <= std::pow(settings.residual_factor, attempt_count_) ||
           (metrics.max_residual <= 1 && cycles_without_progress_ >= noise_cycle_count);
  }

  // Each failed attempt suggests that there is a weak direction, and asks for one more trial.
  [[nodiscard]] bool has_enough_returns(const PerturbationTestSettings& settings) const {
    const int surplus = return_count_ - std::max(attempt_count_ - 1, 0);
    return std::pow(settings.get_gain(), surplus) > settings.min_odds;
  }

  // A far start leaves large duals that circulate on the graph's cycles. They cancel at each robot,
  // so ADMM never reduces them, and their rounding can keep the residual above the tolerance.
  void restart_without_duals() {
    action_ = Action::reset_duals;
    has_reset_duals_ = is_trial_invalid_ = true;
    attempt_count_ = 0;
    reset_progress();
  }

  void enter_stage(Stage stage) {
    stage_ = stage;
    is_trial_invalid_ = false;
    if (!is_perturbed()) return;
    action_ = Action::perturb;
    reset_progress();
  }

  Stage stage_ = Stage::solving;
  Action action_ = Action::none;
  bool may_be_saddle_ = false;
  bool is_trial_invalid_ = false;  // A return would show nothing, so the attempt starts again.
  bool has_reset_duals_ = false;
  std::uint8_t attempt_count_ = 0;
  std::uint8_t return_count_ = 0;
  double cycles_without_progress_ = 0;  // Since the residual last halved.
  double best_residual_ = unknown_residual;
};

}  // namespace daho::detail
