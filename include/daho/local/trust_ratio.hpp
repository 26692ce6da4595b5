#pragma once

#include <algorithm>
#include <cmath>

namespace daho {

/// How far a step s lowered the augmented cost, and how far its quadratic model predicted.
struct Reduction {
  double actual = 0;     ///< Eq. 15.
  double predicted = 0;  ///< Eq. 14: -g.s - s.y / 2.
  double noise = 0;      ///< The rounding error of `actual`.

  /// Eq. 16, actual / predicted, clamped to [0, 1]. It is 1 if `predicted` is within `noise`. That
  /// replaces the paper's epsilon, which has units and would force a switch near any optimum.
  [[nodiscard]] double get_ratio() const {
    if (std::abs(predicted) <= noise) return 1;
    const double ratio = actual / predicted;
    return predicted > 0 && ratio > 0 ? std::min(ratio, 1.0) : 0;
  }
};

/// One robot's exponential moving average of Eq. 16.
class TrustRatio {
 public:
  /// The average's weights.
  struct Parameters {
    double smoothing = 0.95;  ///< The weight of the past.
  };

  /// Starts at 1.
  explicit TrustRatio(const Parameters& parameters) : parameters_(parameters) {}

  /// Adds the ratio of one step's `reduction`.
  void update(const Reduction& reduction) {
    value_ = std::lerp(reduction.get_ratio(), value_, parameters_.smoothing);
  }

  /// The average, from 0 to 1.
  [[nodiscard]] double get_value() const { return value_; }

  /// Lists the state, for checkpoints.
  void visit(auto& v) {
    v(value_);
    if (double discount = 1; v.version() < 2) v(discount);
  }

 private:
  Parameters parameters_;
  double value_ = 1;
};

}  // namespace daho
