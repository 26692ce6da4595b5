#include "mapping/lidar.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace mapping {
namespace {

constexpr double relative_beam_length = 0.2;  // as a fraction of the longer side of the plan

// Probes 50 evenly spaced points, and then 3 across the interval in which the first wall appeared.
Point cast_ray(const FloorPlan& plan, const Point& pose, const Point& ray) {
  constexpr int interval_count = 49;
  const Point step = ray / interval_count;
  for (int i = 1; i <= interval_count; ++i) {
    if (!plan.is_wall(pose + i * step)) continue;
    const Point middle = pose + (i - 0.5) * step;
    return plan.is_wall(middle) ? middle : Point(pose + i * step);
  }
  return pose + ray;
}

}  // namespace

Scans::Scans(const FloorPlan& plan, Points poses) : poses_(std::move(poses)) {
  Points rays;
  for (int beam = 0; beam < beams_per_scan; ++beam) {
    const double angle = std::numbers::pi * (2.0 * beam / beams_per_scan - 1);
    rays.emplace_back(relative_beam_length * plan.size().maxCoeff() *
                      Point(std::cos(angle), std::sin(angle)));
  }
  constexpr int last_index = points_per_beam - 1;
  beams_.reserve(poses_.size() * beams_per_scan);
  for (const Point& pose : poses_) {
    for (const Point& ray : rays) {
      const Point end = cast_ray(plan, pose, ray);
      std::uint32_t wall_mask = 0;
      for (int i = 0; i <= last_index; ++i) {
        if (plan.is_wall(end - (end - pose) * (last_index - i) / last_index)) wall_mask |= 1U << i;
      }
      beams_.push_back({plan.to_network_input(pose),
                        (plan.to_network_input(end) - plan.to_network_input(pose)) / last_index,
                        wall_mask});
    }
  }
}

void Scans::copy_point(int point_index, Samples& samples, Eigen::Index row) const {
  const Beam& beam = beams_[point_index / points_per_beam];
  const int index_in_beam = point_index % points_per_beam;
  samples.inputs.row(row) = beam.origin + static_cast<float>(index_in_beam) * beam.step;
  samples.labels[row] = static_cast<float>((beam.wall_mask >> index_in_beam) & 1U);
}

Samples Scans::get_all_points() const {
  Samples samples;
  samples.resize(get_point_count());
  for (int point_index = 0; point_index < get_point_count(); ++point_index) {
    copy_point(point_index, samples, point_index);
  }
  return samples;
}

}  // namespace mapping
