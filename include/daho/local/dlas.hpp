#pragma once

#include <algorithm>
#include <cmath>

namespace daho {

/// One robot's step size in DLAS-R-FTC (Rikos, Bastianello, Charalambous and Johansson, 2025), as a
/// third party's summary gives it: the inverse of a filtered Lipschitz estimate, with a limit on
/// how fast it grows.
class Dlas {
 public:
  /// Starts at `initial_step` (the summary's eta_0). An update filters the estimate L with the
  /// weight `smoothing` on the past (kappa), and sets step = min(sqrt(1 + growth) * step,
  /// `safety` / L), where growth is the ratio of the last two steps, at first `initial_growth`.
  explicit Dlas(double initial_step, double safety = 1, double smoothing = 0.5,
                double initial_growth = 1)
      : step_(initial_step), safety_(safety), smoothing_(smoothing), growth_(initial_growth) {}

  /// Adds the secant estimate `lipschitz`, |change in gradient| / |step|, unless it is not finite.
  void update(double lipschitz) {
    if (!std::isfinite(lipschitz)) return;
    lipschitz_ = lipschitz_ < 0 ? lipschitz : std::lerp(lipschitz, lipschitz_, smoothing_);
    const double step_limit = std::min(std::sqrt(1 + growth_) * step_, max_step);
    const double step = step_limit * lipschitz_ > safety_ ? safety_ / lipschitz_ : step_limit;
    growth_ = step / step_;
    step_ = step;
  }

  /// The robot's own step size (eta).
  [[nodiscard]] double step() const { return step_; }

  /// Lists the state, for checkpoints.
  void visit(auto& v) { v(step_, growth_, lipschitz_); }

 private:
  static constexpr double max_step = 1e100;  // A flat cost would let the step overflow.

  double step_;
  double safety_;
  double smoothing_;
  double growth_;
  double lipschitz_ = -1;  // Negative until the first estimate.
};

}  // namespace daho
