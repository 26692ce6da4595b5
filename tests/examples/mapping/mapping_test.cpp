#include <cmath>
#include <numbers>

#include "examples/mapping/test_maps.hpp"
#include "mapping/building.hpp"
#include "mapping/online_cost.hpp"
#include "mapping/paths.hpp"
#include "mapping/scenario.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace experiments {
namespace {

using mapping::Point;
using mapping::Points;
using support::TemporaryDirectory;

mapping::FloorPlan decode_plan(const std::string& image, bool light_walls = false) {
  return mapping::read_floor_plan(TemporaryDirectory().write_file("map.pgm", image), light_walls);
}

int count_wall_crossings(const mapping::FloorPlan& plan, const std::vector<Points>& loops) {
  int count = 0;
  for (const Points& loop : loops) {
    for (std::size_t i = 0; i < loop.size(); ++i) {
      count += plan.is_blocked(loop[i], loop[(i + 1) % loop.size()]) ? 1 : 0;
    }
  }
  return count;
}

TEST_CASE("a beam ends in the first wall, or at a fifth of the plan's length") {
  const mapping::FloorPlan plan = decode_plan(encode_two_rooms());
  const double beam_length = 0.2 * plan.size().maxCoeff();
  const Point pose(45, 22);
  const mapping::Samples scan = mapping::Scans(plan, {pose}).get_all_points();
  REQUIRE(scan.labels.size() == 500);
  const auto get_length = [&](int beam) {
    return plan.get_scale() *
           (scan.inputs.row(25 * beam + 24) - plan.to_network_input(pose)).norm();
  };
  CHECK(get_length(0) == Approx(beam_length));  // to the left, which is free
  CHECK(scan.labels.head(25).sum() == 0);
  CHECK(get_length(10) >= 12.5);  // to the right, where the wall begins between x = 57 and 58
  CHECK(get_length(10) <= 12.5 + beam_length / 98);
  CHECK(scan.labels.segment(250, 24).sum() == 0);
  CHECK(scan.labels[274] == 1);
}

TEST_CASE("on the published plan, the best constant prediction scores 4.87") {
  const char* data = std::getenv("DAHO_DATA_DIR");
  if (data == nullptr) SKIP("DAHO_DATA_DIR is not set");
  const std::string directory = std::string(data) + "/floorplan/";
  const mapping::Scenario scenario =
      mapping::load_scenario({directory + "floorplan.png", "light", directory + "paths",
                              directory + "validation_poses.csv"},
                             {});
  CHECK(scenario.loops.size() == 7);
  CHECK(scenario.plan.get_scale() == 1);
  const double p =
      mapping::Scans(scenario.plan, scenario.validation).get_all_points().labels.mean();
  CHECK_THAT(-25 * (p * std::log(p) + (1 - p) * std::log(1 - p)), WithinAbs(4.87, 0.02));
}

TEST_CASE("a closed spline passes through its waypoints, and follows a circle closely") {
  Points waypoints;
  for (int i = 0; i < 12; ++i) {
    waypoints.emplace_back(std::cos(i * std::numbers::pi / 6), std::sin(i * std::numbers::pi / 6));
  }
  const Points poses = mapping::interpolate_closed_spline(waypoints);
  REQUIRE(poses.size() == 360);
  CHECK(poses[90] == waypoints[3]);
  double max_error = 0;
  for (const Point& pose : poses) max_error = std::max(max_error, std::abs(pose.norm() - 1));
  CHECK(max_error < 5.0 / 384 * std::pow(std::numbers::pi / 6, 4));  // Hall and Meyer's bound
}

TEST_CASE("a window of 800 scans advances every 6.4 rounds, and wraps") {
  CHECK(mapping::ScanWindow(6, 2430).first == 0);
  CHECK(mapping::ScanWindow(7, 2430).first == 800);
  CHECK(mapping::ScanWindow(20, 2430).first == 2400);
  CHECK(mapping::ScanWindow(20, 2430).last == 769);
  CHECK(mapping::ScanWindow(32, 2430).first == 5 * 800 - 2430);
}

TEST_CASE("the built-in loops touch no wall") {
  CHECK(count_wall_crossings(mapping::make_building(), mapping::make_building_loops()) == 0);
}

TEST_CASE("coverage paths cover the building, with any background") {
  const int outside = GENERATE(0, 205, 254);  // wall, unknown to ROS, and a drawing's background
  const auto get_gray = [&](int x, int y) {
    if (x < 40 || x >= 160 || y < 30 || y >= 110) return outside;
    return is_in_two_rooms(x - 40, y - 30) ? 254 : 0;
  };
  const mapping::Scenario scenario = mapping::load_scenario(
      {TemporaryDirectory().write_file("m.pgm", encode_pgm(300, 140, get_gray))}, 3);
  REQUIRE(scenario.loops.size() == 3);
  CHECK(count_wall_crossings(scenario.plan, scenario.loops) == 0);
  CHECK((scenario.plan.size().maxCoeff() < 120) == (outside != 254));
  CHECK((scenario.coverage_fraction == 1.0) == (outside != 254));

  REQUIRE(scenario.validation.size() == 500);
  double max_distance = 0;
  int interior_count = 0;
  for (const Point& pose : scenario.validation) {
    interior_count +=
        is_in_two_rooms(static_cast<int>(pose.x()) - 40, static_cast<int>(pose.y()) - 30) ? 1 : 0;
    double min_distance = 1e9;
    for (const Points& loop : scenario.loops) {
      for (std::size_t i = 0; i < loop.size(); i += 20) {
        min_distance = std::min(min_distance, (loop[i] - pose).norm());
      }
    }
    max_distance = std::max(max_distance, min_distance);
  }
  CHECK(interior_count == 500);
  CHECK(max_distance < 12);
}

TEST_CASE("a plan without free space is refused") {
  CHECK_THROWS_WITH(decode_plan(encode_pgm(40, 40, [](int, int) { return 205; })),
                    ContainsSubstring("--walls"));
}

TEST_CASE("paths are read in the order of their numbers, and must not cross a wall") {
  const TemporaryDirectory directory;
  const mapping::FloorPlan plan = decode_plan(encode_two_rooms());
  directory.write_file("paths/robot10.CSV", "x,y\n30,40\n60,40\n90,40\n");
  directory.write_file("paths/robot2.csv", "20,20\n40,20\n30,50\n20,20\n");
  const std::vector<Points> loops = mapping::read_paths(directory / "paths", plan);
  REQUIRE(loops.size() == 2);
  CHECK(loops[0].size() == 90);
  CHECK(loops[1].at(90) == Point(60, 40));  // on the reversed half

  directory.write_file("paths/robot2.csv", "x,y\n20,20\n40,20\n80,20\n");
  CHECK_THROWS_WITH(mapping::read_paths(directory / "paths", plan),
                    ContainsSubstring("robot2.csv, line 3") && ContainsSubstring("--walls"));
}

}  // namespace
}  // namespace experiments
