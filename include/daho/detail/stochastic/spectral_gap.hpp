#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "daho/core/random.hpp"

namespace daho::detail {

/// Estimates the graph's spectral gap from a few numbers in each message.
///
/// The gap is half the second eigenvalue of the weighted graph's normalized Laplacian L: 0.56 for
/// 10 robots on the complete graph, 0.095 on a ring and 0.03 on a path. Damped Jacobi iteration
/// moves probes p towards the solution of L p = b for random b, in which the slowest modes
/// dominate. Their Rayleigh quotient is never below the gap, and seldom three times it.
class SpectralGapEstimator {
 public:
  using Probes = std::array<float, 8>;  // With fewer, all may miss the slowest mode.

  /// Sums over the robots, each with its weighted degree d.
  struct Aggregate {
    double weighted_degree = 0;
    std::array<double, std::tuple_size_v<Probes>> probe_sums{};  ///< d p.
    double square_sum = 0;                                       ///< d |p|^2.
    double dirichlet_energy = 0;  ///< weight |p_j - p_i|^2, from both ends of each edge.

    void add(const Aggregate& other) {
      weighted_degree += other.weighted_degree;
      for (std::size_t k = 0; k < probe_sums.size(); ++k) probe_sums[k] += other.probe_sums[k];
      square_sum += other.square_sum;
      dirichlet_energy += other.dirichlet_energy;
    }

    /// The team's gap, or `fallback` if it has no edges.
    [[nodiscard]] double compute_gap(double fallback) const {
      double variance = square_sum;
      for (const double sum : probe_sums) variance -= sum * sum / weighted_degree;
      const bool has_edges = variance > 0 && dirichlet_energy > 0;
      return has_edges ? std::min(dirichlet_energy / (4 * variance), 1.0) : fallback;
    }

    void visit(auto& v) { v(weighted_degree, probe_sums, square_sum, dirichlet_energy); }
  };

  explicit SpectralGapEstimator(int id) {
    Random random(hash_combine(id));
    for (float& source : sources_) source = static_cast<float>(random.uniform(-1, 1));
  }

  /// Call once a step for each neighbour, with its newest `probes`.
  void add_neighbour(const Probes& probes, double edge_weight) {
    const auto weight = static_cast<float>(edge_weight);
    weighted_degree_ += weight;
    for (std::size_t k = 0; k < probes_.size(); ++k) {
      const float difference = probes[k] - probes_[k];
      differences_[k] += weight * difference;
      dirichlet_energy_ += weight * difference * difference;
    }
  }

  /// Ends the step with one Jacobi iteration.
  void update_probes() {
    contribution_ = {.weighted_degree = weighted_degree_, .dirichlet_energy = dirichlet_energy_};
    for (std::size_t k = 0; k < probes_.size() && weighted_degree_ > 0; ++k) {
      contribution_.probe_sums[k] = contribution_.weighted_degree * probes_[k];
      contribution_.square_sum += contribution_.probe_sums[k] * probes_[k];
      // The square root excites all modes equally, also one that is confined to a few weak edges.
      probes_[k] += sources_[k] / std::sqrt(weighted_degree_) +
                    differences_[k] / (2 * weighted_degree_) - leak * probes_[k];
    }
    differences_ = {};
    weighted_degree_ = dirichlet_energy_ = 0;
  }

  [[nodiscard]] const Probes& get_probes() const { return probes_; }
  [[nodiscard]] const Aggregate& get_contribution() const { return contribution_; }

  void visit(auto& v) { v(probes_, contribution_); }

 private:
  // The probes' decay rate. Without it they would drift with the mean of b, and lose precision.
  static constexpr float leak = 1e-3F;

  Probes sources_{};  // b.
  Probes probes_{};
  Aggregate contribution_;

  // Sums over this step's neighbours.
  Probes differences_{};
  float weighted_degree_ = 0;
  float dirichlet_energy_ = 0;
};

}  // namespace daho::detail
