#pragma once

#include <algorithm>
#include <cstdint>
#include <daho/core/random.hpp>

#include "mapping/lidar.hpp"
#include "mapping/network.hpp"

namespace mapping {

/// The consecutive scans of a loop that a robot holds in one round. They wrap around the loop.
struct ScanWindow {
  int first = 0;
  int count = 0;
  int last = 0;  ///< the robot's current pose

  /// A window has `max_count` scans, and advances every 32 / 5 = 6.4 rounds, as in DiNNO's code.
  static constexpr int max_count = 800;
  static constexpr int rounds_per_period = 32;
  static constexpr int windows_per_period = 5;

  ScanWindow(int round, int scan_count) : count(std::min(max_count, scan_count)) {
    const std::int64_t window_index = std::int64_t{round} * windows_per_period / rounds_per_period;
    first = static_cast<int>(window_index * max_count % scan_count);
    last = (first + count - 1) % scan_count;
  }
};

/// One robot's cost: the cross-entropy of the map on points from its current window.
class OnlineCost {
 public:
  OnlineCost(const Scans& scans, int batch_size) : scans_(&scans) { batch_.resize(batch_size); }

  void begin_round(int round, const Eigen::VectorXf& /*x*/) { round_ = round; }

  /// Samples a batch. The result is valid until the next call.
  const Samples* sample(std::uint64_t key) {
    const ScanWindow window(round_, static_cast<int>(scans_->get_poses().size()));
    daho::Random random(key);
    for (Eigen::Index row = 0; row < batch_.labels.size(); ++row) {
      const auto offset = static_cast<int>(random.below(window.count * Scans::points_per_scan));
      const int point =
          (window.first * Scans::points_per_scan + offset) % scans_->get_point_count();
      scans_->copy_point(point, batch_, row);
    }
    return &batch_;
  }

  float operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                   const Samples* batch) const {
    return compute_cross_entropy(x, gradient, batch->inputs, batch->labels);
  }

  template <class Visitor>
  void visit(Visitor& visitor) {
    visitor(round_);
  }

 private:
  const Scans* scans_;
  int round_ = 0;
  Samples batch_;
};

}  // namespace mapping
