#pragma once

#include <algorithm>
#include <cmath>

#include "daho/methods/constants.hpp"

namespace daho {

/// A learning rate that rises linearly, and then falls exponentially.
struct RateSchedule {
  double rate = 0.001;
  int warmup_rounds = 10;  ///< The rounds in which it rises to `rate`.
  double half_life = 1e9;  ///< The rounds in which it halves.

  /// The rate in `round`, which counts from 0.
  [[nodiscard]] double compute_rate(int round) const {
    return rate * std::min(1.0, (round + 1.0) / warmup_rounds) * std::exp2(-round / half_life);
  }

  /// Throws `std::invalid_argument` if a constant is out of range.
  void check() const {
    require_positive("RateSchedule::rate", rate);
    require_positive("RateSchedule::warmup_rounds", warmup_rounds);
    require_positive("RateSchedule::half_life", half_life);
  }

  /// Lists the constants.
  void visit(auto& v) { v(rate, warmup_rounds, half_life); }
};

}  // namespace daho
