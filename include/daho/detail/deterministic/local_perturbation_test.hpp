#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "daho/core/random.hpp"
#include "daho/core/vector.hpp"
#include "daho/detail/deterministic/parameter_tolerance.hpp"
#include "daho/detail/deterministic/perturbation_test.hpp"

namespace daho::detail {

struct LocalPerturbationTestParameters {
  double noise_epsilons = 1e3;       ///< A parameter's rounding noise, in epsilon times its scale,
  double tolerance_to_noise = 10;    ///< but at most the tolerance over this.
  double max_inflation = 1e6;        ///< The limit on `ConvergenceMetrics::tolerance_inflation`.
  double vanishing_exponent = 0.75;  ///< A slope vanishes below epsilon^this of its maximum.
  double min_length_fraction =
      0.3;  ///< Each parameter's perturbation is from this to 1 of the gain.
  double zero_perturbation = 1e-9;  ///< Its unit for a parameter that has always been zero.
};

/// One robot's part in the `PerturbationTest`: the reference point, the perturbations, and the
/// metrics.
template <class Scalar>
class LocalPerturbationTest {
 public:
  /// That of `RelaxedAdmm`: the iterate, then the edge variables.
  using State = Eigen::Array<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  LocalPerturbationTest(const Vector<Scalar>& start, const PerturbationTestSettings& settings,
                        const LocalPerturbationTestParameters& parameters)
      : parameters_(parameters),
        tolerance_(settings.tolerance),
        gain_(settings.get_gain()),
        vanishing_ratio_(std::pow(epsilon<Scalar>, parameters.vanishing_exponent)),
        tolerances_(static_cast<std::size_t>(start.size())),
        reference_(start) {}

  /// Records the cost's `gradient` and `curvature` at the start.
  void record_start(const Vector<Scalar>& gradient, const Eigen::ArrayXd& curvature) {
    for (Eigen::Index k = 0; k < gradient.size(); ++k) {
      if (curvature[k] > 0) tolerances_[k].include_in_scale(gradient[k] / curvature[k]);
    }
  }

  /// Drops the magnitudes that the parameters have had.
  void clear_magnitudes() {
    for (auto& tolerance : tolerances_) tolerance.clear_magnitudes();
  }

  /// Call after each solve, which led from `previous_x` to `x`, where the cost has this `gradient`.
  void record_step(const Vector<Scalar>& previous_x, const Vector<Scalar>& x,
                   const Vector<Scalar>& gradient) {
    const bool is_perturbed = has_reference_ && test_.is_perturbed();
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      auto& tolerance = tolerances_[k];
      const double slope = std::abs(gradient[k]);
      tolerance.record_iterate(x[k], slope);
      if (is_perturbed) tolerance.include_in_scale(convert_to_scale(x[k] - reference_[k]));
      // A slope that vanishes while the parameter moves on, as that of exp(-x) does, underflows
      // into a flat region that is no minimum.
      if (slope < vanishing_ratio_ * tolerance.get_max_abs_slope() && slope > 0) {
        has_vanishing_gradient_ = has_vanishing_gradient_ || normalize(k, x[k] - previous_x[k]) > 1;
      }
    }
  }

  /// Updates the allowed errors, and returns the metrics of the solve that led from `previous_x` to
  /// `state`. `max_residual` covers only that step.
  const ConvergenceMetrics& update_metrics(const Vector<Scalar>& previous_x, const State& state,
                                           const Vector<Scalar>& gradient) {
    update_allowed_errors(state);
    metrics_ = {.is_invalidated = metrics_.is_invalidated,
                .is_cost_varying = metrics_.is_cost_varying};
    for (Eigen::Index k = 0; k < state.rows(); ++k) {
      const Scalar x = state(k, 0);
      const double allowed = tolerances_[k].get_allowed_error();
      update_max_abs(metrics_.tolerance_inflation,
                     allowed / (tolerance_ * std::abs(x) + allowed / parameters_.max_inflation));
      update_max_abs(metrics_.max_residual, normalize(k, x - previous_x[k]));
      // Where the cost is exactly flat, at the reference point and here, every value is optimal.
      const bool is_flat =
          tolerances_[k].is_flat_at_reference() && gradient[k] == 0 && !has_vanishing_gradient_;
      if (has_reference_ && !is_flat) {
        update_max_abs(metrics_.distance, normalize(k, x - reference_[k]));
      }
      for (Eigen::Index j = 1; j < state.cols(); ++j) {
        if (epsilon<Scalar> * std::abs(state(k, j)) > allowed) metrics_.has_large_duals = true;
      }
    }
    return metrics_;
  }

  /// |difference| in parameter `index`, in units of its allowed error.
  [[nodiscard]] double normalize(Eigen::Index index, double difference) const {
    double size = 0;
    update_max_abs(size, difference / tolerances_[index].get_allowed_error());
    return size;
  }

  /// The distance of `x` from the reference point, in units of the allowed errors; 0 without one.
  [[nodiscard]] double measure_distance(const Vector<Scalar>& x) const {
    double distance = 0;
    for (Eigen::Index k = 0; has_reference_ && k < x.size(); ++k) {
      distance = std::max(distance, normalize(k, x[k] - reference_[k]));
    }
    return distance;
  }

  /// The longest step left in a subproblem with this `residual` and total `penalty`, in units of a
  /// perturbation. A solve that stops on a kink takes no step, and may stop there in every trial.
  /// A residual that is rounding noise is left out, since a small penalty would magnify it.
  [[nodiscard]] double measure_remaining_step(const Vector<Scalar>& residual,
                                              const auto& penalty) const {
    double max_step = 0;
    for (Eigen::Index k = 0; k < residual.size(); ++k) {
      const double noise = std::sqrt(epsilon<Scalar>) * tolerances_[k].get_max_abs_slope();
      if (std::abs(residual[k]) <= noise) continue;
      max_step = std::max(max_step, normalize(k, residual[k] / penalty[k]));
    }
    return max_step / gain_;
  }

  /// Saves the iterate of `state` as the reference point. The cost has this `gradient` there, and
  /// the subproblem this `curvature`.
  void set_reference(const State& state, const Vector<Scalar>& gradient,
                     const Eigen::ArrayXd& curvature, bool is_cost_varying) {
    if (metrics_.is_invalidated) return;
    metrics_.is_cost_varying = is_cost_varying;
    has_reference_ = true;
    for (Eigen::Index k = 0; k < state.rows(); ++k) {
      reference_[k] = state(k, 0);
      tolerances_[k].set_reference(gradient[k], curvature[k]);
    }
    update_allowed_errors(state);
  }

  /// Adopts the team's `test`, and returns whether that perturbed `state`. All robots must pass the
  /// same `random_key`.
  bool apply_test(const PerturbationTest& test, std::uint64_t random_key, State& state) {
    test_ = test;
    if (test.get_stage() == Stage::solving) has_reference_ = metrics_.is_invalidated = false;
    if (!test.starts_trial() || metrics_.is_invalidated) return false;
    Random lengths(random_key);
    Random signs(test.get_return_count() / 2);  // Every second trial reverses the one before.
    for (Eigen::Index k = 0; k < state.rows(); ++k) {
      const double length =
          lengths.uniform(parameters_.min_length_fraction, 1) * gain_ *
          tolerances_[k].get_perturbation_unit(tolerance_, parameters_.zero_perturbation);
      const bool is_positive = signs.below(2) == test.get_return_count() % 2;
      const auto perturbation = static_cast<Scalar>(is_positive ? length : -length);
      for (Eigen::Index j = 0; j < state.cols(); ++j) state(k, j) += perturbation;
    }
    return true;
  }

  /// Call with the `gradient` at an attempt's first perturbed point. A robot without links returns
  /// in one solve, so `record_step` does not see its response.
  void record_gradient_response(const Vector<Scalar>& gradient) {
    for (Eigen::Index k = 0; has_reference_ && k < gradient.size(); ++k) {
      tolerances_[k].include_in_scale(
          convert_to_scale(tolerances_[k].get_displacement(gradient[k])));
    }
  }

  /// Makes the team start the test again.
  void invalidate_test() {
    has_reference_ = false;
    metrics_.is_invalidated = true;
  }

  [[nodiscard]] bool has_passed() const {
    return test_.get_stage() == Stage::passed && has_reference_;
  }

  [[nodiscard]] bool has_stalled() const {
    return test_.get_stage() == Stage::stalled && !metrics_.is_invalidated;
  }

  /// The reference point while the iterate `x` is perturbed or after a pass, and otherwise `x`.
  [[nodiscard]] const Vector<Scalar>& select_answer(const Vector<Scalar>& x) const {
    return (has_reference_ && test_.is_perturbed()) || has_passed() ? reference_ : x;
  }

  void visit(auto& v) {
    const Eigen::Index size = reference_.size();
    v(tolerances_, reference_, metrics_, test_, has_reference_, has_vanishing_gradient_);
    v.expect(std::ssize(tolerances_) == size && reference_.size() == size);
  }

 private:
  using Stage = PerturbationTest::Stage;

  void update_allowed_errors(const State& state) {
    const double max_abs_state = get_max_abs(state.data(), state.size());
    const double relative_noise = std::min(parameters_.noise_epsilons * epsilon<Scalar>,
                                           tolerance_ / parameters_.tolerance_to_noise);
    for (Eigen::Index k = 0; k < state.rows(); ++k) {
      // An edge's residual has the rounding of its variable, also where the iterate never moved.
      for (Eigen::Index j = 1; !has_reference_ && j < state.cols(); ++j) {
        tolerances_[k].include_in_scale(state(k, j));
      }
      tolerances_[k].update_allowed_error(state(k, 0), max_abs_state, tolerance_, relative_noise);
    }
  }

  // Perturbing every parameter by a fraction of its size moves each by that fraction of its scale.
  [[nodiscard]] double convert_to_scale(double response) const {
    return response / (gain_ * tolerance_);
  }

  LocalPerturbationTestParameters parameters_;
  double tolerance_;
  double gain_;
  double vanishing_ratio_;
  std::vector<ParameterTolerance<Scalar>> tolerances_;
  Vector<Scalar> reference_;
  ConvergenceMetrics metrics_;
  PerturbationTest test_;
  bool has_reference_ = false;
  bool has_vanishing_gradient_ = false;
};

}  // namespace daho::detail
