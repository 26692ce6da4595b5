#pragma once

#include <cstdint>
#include <vector>

#include "mapping/floor_plan.hpp"

namespace mapping {

/// Network inputs, one a row, and their labels: 1 for wall and 0 for free space.
struct Samples {
  Eigen::MatrixX2f inputs{};
  Eigen::VectorXf labels{};

  void resize(Eigen::Index count) {
    inputs.resize(count, 2);
    labels.resize(count);
  }
};

/// The LiDAR scans taken at a list of poses. Only each beam's end and labels are kept.
class Scans {
 public:
  static constexpr int beams_per_scan = 20;
  static constexpr int points_per_beam = 25;
  static constexpr int points_per_scan = beams_per_scan * points_per_beam;

  Scans() = default;
  Scans(const FloorPlan& plan, Points poses);

  [[nodiscard]] const Points& get_poses() const { return poses_; }
  [[nodiscard]] int get_point_count() const {
    return static_cast<int>(beams_.size()) * points_per_beam;
  }

  /// Copies the point with index `point_index`, in order of scan and beam, into `row` of `samples`.
  void copy_point(int point_index, Samples& samples, Eigen::Index row) const;

  [[nodiscard]] Samples get_all_points() const;

 private:
  struct Beam {
    Eigen::RowVector2f origin;
    Eigen::RowVector2f step;
    std::uint32_t wall_mask;  // one bit a point
  };

  Points poses_;
  std::vector<Beam> beams_;
};

}  // namespace mapping
