#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace daho::detail {

/// Tests whether the team's sampled cost is still falling, by comparing each robot's mean batch
/// value in about the last third of its steps with that in the steps just before.
class CostTrend {
 public:
  /// Sums over the robots.
  struct Aggregate {
    double decrease = 0;  ///< The older mean minus the recent one.
    double variance = 0;  ///< Of that difference, if the cost were constant.

    void add(const Aggregate& other) {
      decrease += other.decrease;
      variance += other.variance;
    }
    /// Empty if no robot has enough steps, or every value was the same.
    [[nodiscard]] std::optional<bool> is_falling() const {
      if (variance == 0) return std::nullopt;
      return decrease > min_z_score * std::sqrt(variance);
    }
    void visit(auto& v) { v(decrease, variance); }
  };

  /// Adds one step's mean batch value.
  void add(double value) {
    if (newest_.count >= std::max(min_block_length, block_fraction * step_count_)) {
      older_ = std::exchange(newer_, std::exchange(newest_, {}));
    }
    // Successive differences have twice the noise's variance, and little of the trend.
    newest_.add({1, value, step_count_++ > 0 ? std::pow(value - last_value_, 2) / 2 : 0});
    last_value_ = value;
  }

  [[nodiscard]] Aggregate get_contribution() const {
    Block recent = newer_;
    recent.add(newest_);
    const Aggregate contribution{older_.sum / older_.count - recent.sum / recent.count,
                                 older_.get_mean_variance() + recent.get_mean_variance()};
    return std::isfinite(contribution.decrease + contribution.variance) ? contribution
                                                                        : Aggregate{};
  }

  void visit(auto& v) { v(older_, newer_, newest_, step_count_, last_value_); }

 private:
  // These define what the report means, and do not affect the run.
  static constexpr double block_fraction = 0.25;  // Of the steps so far.
  static constexpr double min_block_length = 4;
  static constexpr double min_z_score = 3;

  // Sums over consecutive steps.
  struct Block {
    double count = 0;
    double sum = 0;
    double variance_sum = 0;

    void add(const Block& other) {
      count += other.count;
      sum += other.sum;
      variance_sum += other.variance_sum;
    }
    [[nodiscard]] double get_mean_variance() const { return variance_sum / count / count; }
    void visit(auto& v) { v(count, sum, variance_sum); }
  };

  Block older_, newer_, newest_;
  double step_count_ = 0;
  double last_value_ = 0;
};

}  // namespace daho::detail
