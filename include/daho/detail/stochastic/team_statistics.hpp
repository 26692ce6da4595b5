#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace daho::detail {

/// A weighted mean of the statistics that costs share, such as those of batch normalization. It is
/// a mean over robots on its way to the root, and then a mean over the root's decisions.
struct TeamStatistics {
  std::vector<double> means{};
  double weight = 0;

  /// Adds `other` with its weight. One of another size replaces nothing, unless this is empty.
  void add(const TeamStatistics& other) {
    if (other.means.empty() || !(other.weight > 0)) return;
    if (means.empty()) {
      *this = other;
    } else if (means.size() == other.means.size()) {
      weight += other.weight;
      for (std::size_t k = 0; k < means.size(); ++k) {
        means[k] = std::lerp(means[k], other.means[k], other.weight / weight);
      }
    }
  }

  /// Adds the team's newest `total` to a polynomial-decay average over the last 1 / `recency`.
  void add_to_average(TeamStatistics total, double recency) {
    if (total.means.empty()) return;
    const double count = weight;
    total.weight = recency;
    add(total);
    weight = count + 1;
  }

  void visit(auto& v) { v(means, weight); }
};

}  // namespace daho::detail
