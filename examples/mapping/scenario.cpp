#include "mapping/scenario.hpp"

#include <stdexcept>

#include "mapping/building.hpp"
#include "mapping/coverage_paths.hpp"
#include "mapping/paths.hpp"

namespace mapping {
namespace {

// Covers only values that were read from `files`, since the rounding of others depends on the
// build.
runner::DataChecksums compute_checksums(const ScenarioFiles& files, const Scenario& scenario) {
  runner::DataChecksums checksums;
  if (!files.floorplan.empty()) {
    checksums["--floorplan"].add(scenario.plan.size()).add(scenario.plan.get_walls());
  }
  if (!files.paths.empty()) {
    for (const Points& loop : scenario.loops) {
      Points waypoints;
      for (std::size_t i = 0; i < loop.size(); i += poses_per_waypoint) {
        waypoints.push_back(loop[i]);
      }
      checksums["--paths"].add(waypoints);
    }
  }
  if (!files.validation.empty()) checksums["--validation"].add(scenario.validation);
  return checksums;
}

}  // namespace

Scenario load_scenario(const ScenarioFiles& files, std::optional<int> robot_count) {
  constexpr int max_planned_robots = 500;
  constexpr int validation_pose_count = 500;  // as in the published experiment
  constexpr std::uint64_t validation_seed = 0;
  const bool is_built_in = files.floorplan.empty();
  Scenario scenario{is_built_in ? make_building()
                                : read_floor_plan(files.floorplan, files.walls == "light")};

  if (!files.paths.empty()) {
    scenario.loops = read_paths(files.paths, scenario.plan);
    if (robot_count > std::ssize(scenario.loops)) {
      throw std::invalid_argument(files.paths + " has paths for " +
                                  std::to_string(scenario.loops.size()) + " robots, not " +
                                  std::to_string(*robot_count) + ": add files, or lower --robots");
    }
    if (robot_count) scenario.loops.resize(*robot_count);
  } else if (is_built_in && robot_count.value_or(default_robot_count) == default_robot_count) {
    scenario.loops = make_building_loops();
  } else if (robot_count > max_planned_robots) {
    throw std::invalid_argument("paths are planned for up to " +
                                std::to_string(max_planned_robots) + " robots: lower --robots");
  } else {
    const FreeSpace space(scenario.plan);
    scenario.loops =
        plan_coverage_paths(scenario.plan, space, robot_count.value_or(default_robot_count));
    scenario.coverage_fraction = space.get_coverage_fraction();
  }

  // The sampled poses depend only on the plan, so that scores are comparable across runs.
  scenario.validation =
      files.validation.empty()
          ? FreeSpace(scenario.plan).sample_points(validation_pose_count, validation_seed)
          : read_poses(files.validation, scenario.plan);
  scenario.checksums = compute_checksums(files, scenario);
  return scenario;
}

}  // namespace mapping
