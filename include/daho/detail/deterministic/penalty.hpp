#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "daho/core/vector.hpp"
#include "daho/detail/consensus/static_vector.hpp"

namespace daho::detail {

/// The most blocks of a `BlockPenalty`. It bounds the size of messages.
inline constexpr int max_penalty_blocks = 16;

struct PenaltyParameters {
  std::int64_t block_count = max_penalty_blocks;  ///< At most `max_penalty_blocks`.
  /// The first planned penalty is the team's curvature for each link end, times
  /// initial_factor * (depth + 1)^depth_exponent.
  double initial_factor = 0.65;
  double depth_exponent = 0.7;  ///< See `initial_factor`.
  /// On a cost that keeps changing, it is this times the curvature along the drift instead. The
  /// depth does not enter, since a frame may end before the tree is crossed.
  double drift_factor = 3;
  /// A balancing step multiplies the penalty by imbalance^balance_exponent.
  double balance_exponent = 0.5;
  double max_imbalance = 1e3;   ///< The imbalance is clamped to this factor, either way.
  double mean_dead_band = 3;    ///< A smaller mean imbalance of the blocks is ignored.
  double block_dead_band = 20;  ///< A smaller imbalance of a single block is ignored.
  double max_concavity = 0.25;  ///< ADMM is unstable above this negative curvature over penalty.
  double concavity_growth = 2;  ///< A robot that meets more multiplies the penalty by this at once.
};

/// Sums over the team, from which each block's penalty is estimated as a ratio.
struct PenaltyStatistics {
  StaticVector<max_penalty_blocks> numerators;
  StaticVector<max_penalty_blocks> denominators;
  double concavity = 0;  ///< The largest negative curvature, as a fraction of the total penalty.

  void add(const PenaltyStatistics& other) {
    numerators.add(other.numerators);
    denominators.add(other.denominators);
    concavity = std::max(concavity, other.concavity);
  }
  void visit(auto& v) { v(numerators, denominators, concavity); }
};

/// The block of parameter `index`, when `size` parameters are cut into `block_count` equal ranges.
inline int get_block_index(Eigen::Index index, Eigen::Index size, int block_count) {
  return static_cast<int>(index * block_count / size);
}

/// Zero statistics for `size` parameters.
inline PenaltyStatistics make_penalty_statistics(Eigen::Index size, const PenaltyParameters& p) {
  const StaticVector<max_penalty_blocks> zeros(
      static_cast<int>(std::min<std::int64_t>({size, p.block_count, max_penalty_blocks})));
  return {zeros, zeros};
}

/// A robot's terms for `BlockPenalty::initialize`: its cost's `curvature`, over its `degree`.
inline PenaltyStatistics sum_curvature(const Eigen::ArrayXd& curvature, int degree,
                                       const PenaltyParameters& parameters) {
  PenaltyStatistics sums = make_penalty_statistics(curvature.size(), parameters);
  for (Eigen::Index k = 0; k < curvature.size(); ++k) {
    const int block = get_block_index(k, curvature.size(), sums.numerators.size());
    sums.numerators[block] += curvature[k];
    sums.denominators[block] += std::max(degree, 1);
  }
  return sums;
}

/// Each parameter's penalty over that of its block. It takes out the parameters' units, which may
/// differ from one to the next.
class PenaltyScales {
 public:
  /// All scales are 1.
  PenaltyScales() = default;

  /// Proportional to the team's `curvature`, with a mean of 1 in each block. A parameter without
  /// curvature gets 1.
  PenaltyScales(Eigen::ArrayXd curvature, const PenaltyParameters& parameters) {
    const PenaltyStatistics sums = sum_curvature(curvature, 1, parameters);
    for (Eigen::Index k = 0; k < curvature.size(); ++k) {
      const int block = get_block_index(k, curvature.size(), sums.numerators.size());
      const double scale = curvature[k] / sums.numerators[block] * sums.denominators[block];
      curvature[k] = std::isnormal(scale) ? scale : 1;
    }
    values_ = std::move(curvature);
  }

  [[nodiscard]] double get_value(Eigen::Index index) const {
    return values_ && index < values_->size() ? (*values_)[index] : 1;
  }

  void visit(auto& v) { v(values_); }

 private:
  std::optional<Eigen::ArrayXd> values_;
};

/// A robot's terms for `BlockPenalty::balance`: the squared change of its duals, over that of its
/// iterate, between two states of a `RelaxedAdmm` with this `penalty`, in the norms of `scales`. A
/// change below `noise_epsilons` times the rounding of the state is left out.
template <class State>
PenaltyStatistics sum_state_changes(const State& before, const State& after, const auto& penalty,
                                    const PenaltyScales& scales, double noise_epsilons,
                                    const PenaltyParameters& parameters) {
  const Eigen::Index size = after.rows();
  PenaltyStatistics sums = make_penalty_statistics(size, parameters);
  if (before.rows() != size || before.cols() != after.cols()) return sums;
  if (after.cols() == 1) {  // Without duals the penalty falls, in all blocks by the same factor.
    for (int block = 0; block < sums.denominators.size(); ++block) sums.denominators[block] = 1;
    return sums;
  }
  for (Eigen::Index k = 0; k < size; ++k) {
    const double x_change = after(k, 0) - before(k, 0);
    double max_abs = 0;
    for (Eigen::Index j = 0; j < after.cols(); ++j) {
      max_abs = std::max<double>(max_abs, std::abs(after(k, j)));
    }
    const double noise = noise_epsilons * epsilon<typename State::Scalar> * max_abs;
    const int block = get_block_index(k, size, sums.numerators.size());
    for (Eigen::Index j = 1; j < after.cols(); ++j) {
      const double scaled_dual_change = after(k, j) - before(k, j) - x_change;
      if (std::abs(x_change) + std::abs(scaled_dual_change) <= noise) continue;
      sums.numerators[block] += std::pow(penalty[k] * scaled_dual_change, 2) / scales.get_value(k);
      sums.denominators[block] += x_change * x_change * scales.get_value(k);
    }
  }
  return sums;
}

/// The nearest penalty whose products with the iterates stay in the range of `Scalar`.
template <class Scalar>
double clamp_penalty(double penalty) {
  constexpr double max_penalty = std::is_same_v<Scalar, float> ? 1e30 : 1e60;
  return std::clamp(penalty, 1 / max_penalty, max_penalty);
}

/// The team's ADMM penalty on a deterministic cost: one value for each block of consecutive
/// parameters, which multiplies their `PenaltyScales`.
class BlockPenalty {
 public:
  /// Sets the first penalty from the team's `sum_curvature`. A deeper tree needs a larger one.
  void initialize(const PenaltyStatistics& sums, int tree_depth, const PenaltyParameters& p) {
    const double factor = p.initial_factor * std::pow(tree_depth + 1, p.depth_exponent);
    values_ = Blocks(sums.numerators.size());
    double max_value = 0;
    for (int b = 0; b < values_.size(); ++b) {
      values_[b] = factor * sums.numerators[b] / sums.denominators[b];
      max_value = std::max(max_value, values_[b]);
    }
    for (int b = 0; b < values_.size(); ++b) {
      if (!(values_[b] > 0)) values_[b] = max_value > 0 ? max_value : 1;
    }
  }

  /// Residual balancing: moves the penalty towards |change of duals| / |change of iterates|, from
  /// the team's `sum_state_changes`. The imbalance is that ratio over the penalty. Returns whether
  /// the penalty changed. That clears the Anderson history, hence the dead bands.
  bool balance(const PenaltyStatistics& sums, const PenaltyParameters& p) {
    if (sums.numerators.size() != values_.size()) return false;  // Some robot was idle.
    Blocks log_imbalance(values_.size());
    double mean = 0;
    int measured_count = 0;
    for (int b = 0; b < values_.size(); ++b) {
      const double imbalance = std::sqrt(sums.numerators[b] / sums.denominators[b]) / values_[b];
      if (std::isnan(imbalance)) continue;
      log_imbalance[b] = std::log(clamp_imbalance(imbalance, p));
      mean += log_imbalance[b];
      ++measured_count;
    }
    mean /= std::max(measured_count, 1);
    const double common_imbalance = std::abs(mean) > std::log(p.mean_dead_band) ? mean : 0;
    const double block_threshold = std::log(p.block_dead_band);
    bool has_changed = false;
    for (int b = 0; b < values_.size(); ++b) {
      const bool is_outlier = std::abs(log_imbalance[b] - common_imbalance) > block_threshold;
      const double factor =
          std::exp(p.balance_exponent * (is_outlier ? log_imbalance[b] : common_imbalance));
      has_changed = scale_block(b, factor, sums.concavity, p) || has_changed;
    }
    return has_changed;
  }

  /// Scales the penalty to suit a cost that keeps changing, whose curvature along the drift is
  /// `ratio` times the total penalty.
  void match_drift(double ratio, double concavity, const PenaltyParameters& p) {
    const double factor = clamp_imbalance(p.drift_factor * ratio, p);
    for (int b = 0; b < values_.size(); ++b) scale_block(b, factor, concavity, p);
  }

  /// Multiplies the penalty by `factor`, within `clamp_penalty`.
  template <class Scalar>
  void multiply_by(double factor) {
    for (int b = 0; b < values_.size(); ++b)
      values_[b] = clamp_penalty<Scalar>(values_[b] * factor);
  }

  [[nodiscard]] bool is_initialized() const { return values_.size() > 0; }

  /// The penalty of parameter `index` out of `size`; 1 until it is initialized.
  [[nodiscard]] double get_value(Eigen::Index index, Eigen::Index size) const {
    return is_initialized() ? values_[get_block_index(index, size, values_.size())] : 1;
  }

  void visit(auto& v) {
    v(values_);
    if (double change_count = 0; v.version() < 2) v(change_count);  // No longer used.
  }

 private:
  using Blocks = StaticVector<max_penalty_blocks>;

  static double clamp_imbalance(double imbalance, const PenaltyParameters& p) {
    return std::clamp(imbalance, 1 / p.max_imbalance, p.max_imbalance);
  }

  // Returns whether the block's penalty changed. It does not fall so far that ADMM is unstable.
  bool scale_block(int block, double factor, double concavity, const PenaltyParameters& p) {
    if (factor == 1 || concavity > factor * p.max_concavity) return false;
    values_[block] *= factor;
    return true;
  }

  Blocks values_;
};

}  // namespace daho::detail
