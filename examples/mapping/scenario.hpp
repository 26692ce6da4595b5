#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mapping/floor_plan.hpp"
#include "runner/checksum.hpp"

namespace mapping {

/// The team size of the published experiment and of the built-in loops.
inline constexpr int default_robot_count = 7;

/// The flags that describe a scenario. Each path may be empty.
struct ScenarioFiles {
  std::string floorplan{};
  std::string walls = "dark";
  std::string paths{};
  std::string validation{};
};

/// A plan, the poses of each robot's loop, and the poses of the validation scans.
struct Scenario {
  FloorPlan plan;
  std::vector<Points> loops{};
  Points validation{};
  std::optional<double> coverage_fraction{};  ///< of the free space, if the loops are planned
  runner::DataChecksums checksums{};
};

/// Reads `files`, and generates what they omit. Without `robot_count`, there is one robot for each
/// path file, or else `default_robot_count`.
Scenario load_scenario(const ScenarioFiles& files, std::optional<int> robot_count);

}  // namespace mapping
