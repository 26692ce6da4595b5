#include "mapping/paths.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <string>

#include "runner/files.hpp"
#include "runner/table.hpp"
#include "runner/text.hpp"

namespace mapping {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_poses = 10'000;
constexpr std::size_t max_waypoints = 50'000;  // of all paths together
constexpr const char* wall_hint =
    ": give x and y in pixels from the top left corner, and check --walls dark|light";

Point to_point(const runner::Row& row) { return {row.values[0], row.values[1]}; }

std::vector<runner::Row> read_free_points(const fs::path& file, const FloorPlan& plan) {
  std::vector<runner::Row> rows = runner::read_pairs(file);
  for (const runner::Row& row : rows) {
    if (plan.is_wall(to_point(row))) {
      throw runner::make_line_error(
          file, row.line, std::string("this row is in a wall or outside the plan") + wall_hint);
    }
  }
  return rows;
}

// Shorter names come first, so that robot2 is before robot10.
std::vector<fs::path> list_path_files(const fs::path& directory) {
  std::vector<fs::path> files;
  if (fs::is_directory(directory)) {
    for (const fs::path& file : fs::directory_iterator(directory)) {
      const std::string extension = runner::to_lowercase(file.extension().string());
      const bool is_hidden = file.filename().string().starts_with('.');
      if (!is_hidden && (extension == ".csv" || extension == ".tsv" || extension == ".txt")) {
        files.push_back(file);
      }
    }
  }
  if (files.empty()) {
    throw std::runtime_error(
        "--paths " + directory.string() +
        " has no paths: expected a directory with one .csv file for each robot");
  }
  std::sort(files.begin(), files.end(), [](const fs::path& a, const fs::path& b) {
    return std::pair(a.stem().string().size(), a) < std::pair(b.stem().string().size(), b);
  });
  return files;
}

// The poses of a closed path. An open path is followed by its reverse.
Points make_loop(const fs::path& file, std::vector<runner::Row> rows, const FloorPlan& plan) {
  constexpr double closure_tolerance = 1;  // in pixels
  if (rows.size() > 1 &&
      (to_point(rows.front()) - to_point(rows.back())).norm() < closure_tolerance) {
    rows.pop_back();
  } else {
    for (std::size_t i = rows.size() - 1; i-- > 1;) rows.push_back(rows[i]);
  }
  Points waypoints(rows.size());
  std::transform(rows.begin(), rows.end(), waypoints.begin(), to_point);
  Points poses = interpolate_closed_spline(waypoints);
  for (std::size_t i = 0; i < poses.size(); ++i) {
    if (plan.is_blocked(poses[i], poses[(i + 1) % poses.size()])) {
      throw runner::make_line_error(
          file, rows[i / poses_per_waypoint].line,
          std::string("the path runs through a wall after this row") + wall_hint);
    }
  }
  return poses;
}

}  // namespace

Points interpolate_closed_spline(const Points& waypoints) {
  const std::size_t n = waypoints.size();
  // Gauss-Seidel on the conditions for a continuous second derivative. Each sweep gains a bit.
  Points tangents(n, Point::Zero());
  for (int sweep = 0; sweep < std::numeric_limits<double>::digits; ++sweep) {
    for (std::size_t i = 0; i < n; ++i) {
      const std::size_t previous = (i + n - 1) % n;
      const std::size_t next = (i + 1) % n;
      tangents[i] =
          (3 * (waypoints[next] - waypoints[previous]) - tangents[previous] - tangents[next]) / 4;
    }
  }
  Points poses;
  for (std::size_t i = 0; i < n; ++i) {
    const std::size_t next = (i + 1) % n;
    const Point chord = waypoints[next] - waypoints[i];
    for (int k = 0; k < poses_per_waypoint; ++k) {
      const double t = static_cast<double>(k) / poses_per_waypoint;
      const Point correction = (1 - t) * (tangents[i] - chord) - t * (tangents[next] - chord);
      poses.emplace_back(waypoints[i] + t * chord + t * (1 - t) * correction);
    }
  }
  return poses;
}

std::vector<Points> read_paths(const fs::path& directory, const FloorPlan& plan) {
  std::vector<Points> loops;
  std::size_t waypoints = 0;
  for (const fs::path& file : list_path_files(directory)) {
    const std::vector<runner::Row> rows = read_free_points(file, plan);
    waypoints += rows.size();
    if (waypoints > max_waypoints) {
      throw std::runtime_error("the paths in " + directory.string() + " have more than " +
                               std::to_string(max_waypoints) + " waypoints: remove some");
    }
    loops.push_back(make_loop(file, rows, plan));
  }
  return loops;
}

Points read_poses(const fs::path& file, const FloorPlan& plan) {
  const std::vector<runner::Row> rows = read_free_points(file, plan);
  if (rows.size() > max_poses) {
    throw std::runtime_error(file.string() + " has more than " + std::to_string(max_poses) +
                             " poses: remove some");
  }
  Points poses(rows.size());
  std::transform(rows.begin(), rows.end(), poses.begin(), to_point);
  return poses;
}

}  // namespace mapping
