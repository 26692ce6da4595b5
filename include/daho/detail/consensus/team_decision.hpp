#pragma once

#include <cstdint>

#include "daho/core/random.hpp"

namespace daho::detail {

/// A ratio of two sums over the team. With denominators of 1 it is a mean.
struct Ratio {
  double numerator = 0;
  double denominator = 0;

  void add(const Ratio& other) {
    numerator += other.numerator;
    denominator += other.denominator;
  }

  /// Multiplies both sums by `factor`, which lowers their weight against later terms.
  void apply_decay(double factor) {
    numerator *= factor;
    denominator *= factor;
  }

  /// The ratio, or `fallback` if the denominator is 0.
  [[nodiscard]] double value_or(double fallback) const {
    return denominator > 0 ? numerator / denominator : fallback;
  }

  void visit(auto& v) { v(numerator, denominator); }
};

/// Who made a team decision, from whose sums, and when it applies.
struct DecisionMetadata {
  std::uint32_t epoch = 0;           ///< Rises with each decision; 0 before the first.
  int robot_count = 0;               ///< The robots that contributed to it.
  int tree_depth = 0;                ///< The most links between one of them and the root.
  std::uint32_t effective_time = 0;  ///< The team's clock when it takes effect.
  int root = 0;                      ///< The robot that decided.
  int flood_time = 0;                ///< The steps allowed for it to reach every robot.

  /// A hash that tells this decision from others.
  [[nodiscard]] std::uint32_t get_decision_id() const {
    return static_cast<std::uint32_t>(hash_combine(epoch, effective_time, root));
  }
};

/// A decision of the team, with its metadata.
template <class Decision>
struct TeamDecision : DecisionMetadata {
  Decision value{};

  void visit(auto& v) {
    v(epoch, robot_count, tree_depth, effective_time, root, flood_time, value);
  }
};

}  // namespace daho::detail
