#pragma once

#include <filesystem>
#include <vector>

#include "mapping/floor_plan.hpp"

namespace mapping {

inline constexpr int poses_per_waypoint = 30;

/// The poses on the closed cubic spline through the waypoints; the last leads back to the first.
Points interpolate_closed_spline(const Points& waypoints);

/// The poses of one loop for each .csv or .txt file in `directory`, in the order of the numbers in
/// their names. A path that does not end where it starts is followed by its reverse.
std::vector<Points> read_paths(const std::filesystem::path& directory, const FloorPlan& plan);

/// Reads poses, which must lie in free space.
Points read_poses(const std::filesystem::path& file, const FloorPlan& plan);

}  // namespace mapping
