#include "mapping/coverage_paths.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numbers>
#include <queue>
#include <set>
#include <utility>

namespace mapping {
namespace {

constexpr int poses_per_loop = 2460;  // as in the published task: about three scan windows
constexpr int min_goal_count = 100;
constexpr int goals_per_robot = 3;
constexpr int clearance_cap_divisor = 3;  // Clearance counts up to a square's side over this.
constexpr double wall_penalty = 4;        // A step costs length * (1 + wall_penalty / clearance).
constexpr int smoothing_sweeps = 30;

// The cell with the highest clearance in each square of a lattice with about `count` squares in
// the region. Ties go to the cell nearest to the square's center.
std::set<int> select_goals(const FreeSpace& space, int count) {
  const auto side =
      1 + static_cast<int>(std::sqrt(static_cast<double>(space.get_cells().size()) / count));
  std::map<std::pair<int, int>, int> best_cells;
  const auto compute_rank = [&](int cell) {
    const Eigen::Array2i position = space.get_coordinates(cell);
    const int squared_offset = (position - position / side * side - side / 2).square().sum();
    return std::pair(std::min(space.get_clearance(cell), side / clearance_cap_divisor),
                     -squared_offset);
  };
  for (const int cell : space.get_cells()) {
    const Eigen::Array2i square = space.get_coordinates(cell) / side;
    int& best = best_cells.try_emplace({square.x(), square.y()}, cell).first->second;
    if (compute_rank(cell) > compute_rank(best)) best = cell;
  }
  std::set<int> goals;
  for (const auto& [square, cell] : best_cells) goals.insert(cell);
  return goals;
}

// Dijkstra's shortest path to the nearest goal, without the start. Cells near a wall cost more.
std::vector<int> find_shortest_path(const FreeSpace& space, int start, const std::set<int>& goals) {
  struct QueueEntry {
    double cost;
    int cell;
    int predecessor;
    auto operator<=>(const QueueEntry&) const = default;
  };
  std::priority_queue<QueueEntry, std::vector<QueueEntry>, std::greater<>> queue;
  std::vector<int> predecessors(space.get_grid_cell_count(), -1);
  QueueEntry entry{0, start, start};
  for (;; entry = queue.top(), queue.pop()) {
    if (predecessors[entry.cell] >= 0) continue;
    predecessors[entry.cell] = entry.predecessor;
    if (goals.contains(entry.cell)) break;
    const auto relax_edge = [&](int next, double length) {
      if (space.get_clearance(next) == 0 || predecessors[next] >= 0) return;
      queue.push(
          {entry.cost + length * (1 + wall_penalty / space.get_clearance(next)), next, entry.cell});
    };
    const std::array<int, 4> offsets = space.get_neighbor_offsets();
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      relax_edge(entry.cell + offsets[i], 1);
      if (space.get_clearance(entry.cell) > 1) {
        relax_edge(entry.cell + offsets[i] + offsets[(i + 1) % 4], std::numbers::sqrt2);
      }
    }
  }
  std::vector<int> cells;
  for (int cell = entry.cell; cell != start; cell = predecessors[cell]) cells.push_back(cell);
  std::reverse(cells.begin(), cells.end());
  return cells;
}

// A greedy nearest-neighbor tour of all goals.
std::vector<int> plan_tour(const FreeSpace& space, std::set<int> goals) {
  std::vector<int> tour{*goals.begin()};
  for (goals.erase(tour.back()); !goals.empty(); goals.erase(tour.back())) {
    const std::vector<int> segment = find_shortest_path(space, tour.back(), goals);
    tour.insert(tour.end(), segment.begin(), segment.end());
  }
  return tour;
}

// Laplacian smoothing of `loop`, which rejects moves that touch a wall.
void smooth_loop(const FloorPlan& plan, Points& loop) {
  for (int sweep = 0; sweep < smoothing_sweeps; ++sweep) {
    for (std::size_t i = 0; i < loop.size(); ++i) {
      const Point& previous = loop[(i + loop.size() - 1) % loop.size()];
      const Point& following = loop[(i + 1) % loop.size()];
      const Point candidate = (previous + 2 * loop[i] + following) / 4;
      if (!plan.is_blocked(previous, candidate) && !plan.is_blocked(candidate, following)) {
        loop[i] = candidate;
      }
    }
  }
}

Points resample_loop(const FloorPlan& plan, const Points& loop) {
  Points poses;
  for (int i = 0; i < poses_per_loop; ++i) {
    const double position = static_cast<double>(loop.size()) * i / poses_per_loop;
    const auto index = static_cast<std::size_t>(position);
    const Point pose = loop[index] + (position - std::floor(position)) *
                                         (loop[(index + 1) % loop.size()] - loop[index]);
    poses.push_back(plan.is_wall(pose) ? loop[index] : pose);
  }
  return poses;
}

}  // namespace

std::vector<Points> plan_coverage_paths(const FloorPlan& plan, const FreeSpace& space,
                                        int robot_count) {
  const std::vector<int> tour = plan_tour(
      space, select_goals(space, std::max(min_goal_count, goals_per_robot * robot_count)));
  const auto get_segment_start = [&](int robot) {
    return tour.begin() + (std::ssize(tour) - 1) * robot / robot_count;
  };
  std::vector<Points> loops;
  for (int robot = 0; robot < robot_count; ++robot) {
    // An equal segment of the tour, closed by the shortest path to its start.
    std::vector<int> cells(get_segment_start(robot), get_segment_start(robot + 1) + 1);
    const std::vector<int> return_path = find_shortest_path(space, cells.back(), {cells.front()});
    cells.insert(cells.end(), return_path.begin(), return_path.end());
    Points loop;
    for (const int cell : cells) loop.push_back(space.get_center(cell));
    smooth_loop(plan, loop);
    loops.push_back(resample_loop(plan, loop));
  }
  return loops;
}

}  // namespace mapping
