#pragma once

#include <vector>

#include "mapping/lidar.hpp"
#include "runner/canvas.hpp"

namespace mapping {

/// Three panels: the true plan with every robot's loop, and the maps that robot 0 learnt in the
/// team and alone.
runner::Canvas render_maps(const FloorPlan& plan, const std::vector<Scans>& robot_scans,
                           const Eigen::VectorXf& team_parameters,
                           const Eigen::VectorXf& single_robot_parameters);

}  // namespace mapping
