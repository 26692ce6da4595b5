#pragma once

#include <vector>

#include "mapping/free_space.hpp"

namespace mapping {

/// The poses of one closed loop for each robot. Together the loops cover the free space.
std::vector<Points> plan_coverage_paths(const FloorPlan& plan, const FreeSpace& space,
                                        int robot_count);

}  // namespace mapping
