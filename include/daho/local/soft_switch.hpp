#pragma once

#include <cmath>
#include <cstdint>

#include "daho/core/status.hpp"

namespace daho {

/// Moves from L-BFGS to first-order ADMM as the team's trust ratio eta falls, irreversibly.
/// In between, the first-order update has the weight (Eq. 17)
///
///     tau = tau_min + (tau_max - tau_min) / (1 + exp(a (eta - beta_2)))
class SoftSwitch {
 public:
  /// The thresholds and the sigmoid.
  struct Parameters {
    double blend_below = 0.65;        ///< The blend begins when eta falls below this (beta_1).
    double midpoint = 0.5;            ///< The eta at which both updates weigh the same (beta_2).
    double sharpness = 15;            ///< The slope of the sigmoid (a).
    double min_blend_weight = 0;      ///< tau_min.
    double max_blend_weight = 1;      ///< tau_max.
    double switch_below = 0.35;       ///< The blend ends when eta falls below this,
    std::int64_t blend_rounds = 300;  ///< or after this many rounds (T*). 0 is a hard switch.

    /// The parameters of a hard switch at `midpoint`.
    [[nodiscard]] Parameters remove_blend() const {
      return {.blend_below = midpoint, .blend_rounds = 0};
    }
  };

  /// Starts in `Phase::lbfgs`.
  explicit SoftSwitch(const Parameters& parameters) : parameters_(parameters) {}

  /// Call once a round with the team's `trust_ratio`.
  void update(double trust_ratio) {
    const Parameters& p = parameters_;
    if (phase_ == Phase::lbfgs && trust_ratio < p.blend_below) phase_ = Phase::blend;
    if (phase_ != Phase::blend) return;
    if (round_count_ >= p.blend_rounds || (round_count_ > 0 && trust_ratio < p.switch_below)) {
      return finish_blend();
    }
    ++round_count_;
    const double denominator = 1 + std::exp(p.sharpness * (trust_ratio - p.midpoint));
    blend_weight_ = p.min_blend_weight + (p.max_blend_weight - p.min_blend_weight) / denominator;
  }

  /// Goes to `Phase::admm` now, as when the rest of the team already has.
  void finish_blend() {
    phase_ = Phase::admm;
    blend_weight_ = 1;
  }

  /// Which update is in use.
  [[nodiscard]] Phase get_phase() const { return phase_; }

  /// The weight of the first-order update in Eq. 18 (tau).
  [[nodiscard]] double get_blend_weight() const { return blend_weight_; }

  /// Lists the state, for checkpoints.
  void visit(auto& v) { v(phase_, blend_weight_, round_count_); }

 private:
  Parameters parameters_;
  Phase phase_ = Phase::lbfgs;
  double blend_weight_ = 0;
  int round_count_ = 0;  // The rounds of the blend so far.
};

}  // namespace daho
