#pragma once

#include <algorithm>
#include <cmath>

#include "daho/detail/iterate_average.hpp"

namespace daho::detail {

struct AdaptiveAverageParameters {
  double recency = 15;        ///< Iterate t has the weight recency / (t + recency),
  double min_weight = 0.005;  ///< and at least this.
  /// The ratio of the recent to the usual squared distance from the average that shows a shift.
  double shift_ratio = 3;
  double max_tracking_weight = 0.03;  ///< Limits the effect of a short run of outliers.
};

/// An `IterateAverage` that tracks a shift of the optimum, as after new data. While the iterates
/// are much further from the average than they used to be, they have the tracking weight.
template <class Scalar>
class AdaptiveIterateAverage {
 public:
  explicit AdaptiveIterateAverage(const Vector<Scalar>& start) : average_{start} {}

  /// Adds `x`. Distances are measured in `units`.
  void add(const Vector<Scalar>& x, const Vector<Scalar>& units,
           const AdaptiveAverageParameters& p) {
    const double weight = std::max(p.recency / (average_.count + p.recency), p.min_weight);
    const double tracking_weight = std::max(weight, p.max_tracking_weight);
    const double square = (x - average_.value).cwiseQuotient(units).squaredNorm();
    if (std::isfinite(square)) {
      recent_square_ = std::lerp(recent_square_, square, tracking_weight);
      // A shift must not count as usual, or the tracking would end before the average has arrived.
      const double max_square = usual_square_ > 0 ? p.shift_ratio * usual_square_ : square;
      usual_square_ = std::lerp(usual_square_, std::min(recent_square_, max_square), weight);
    }
    const bool has_shifted = recent_square_ > p.shift_ratio * usual_square_;
    average_.add(x, p.recency, has_shifted ? tracking_weight : weight);
  }

  void set_value(const Vector<Scalar>& x) { average_.value = x; }
  [[nodiscard]] const Vector<Scalar>& get_value() const { return average_.value; }

  void visit(auto& v) {
    v(average_.value, usual_square_, average_.count);
    if (v.version() >= 2) return v(recent_square_);
    usual_square_ = recent_square_ = 0;  // Version 1 has another statistic.
  }

 private:
  IterateAverage<Scalar, double> average_;
  double recent_square_ = 0;
  double usual_square_ = 0;
};

}  // namespace daho::detail
