#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "daho/core/options.hpp"
#include "daho/core/random.hpp"
#include "daho/detail/error.hpp"

namespace daho {

/// Pairs of robots, counted from 0.
using Edges = std::vector<std::pair<int, int>>;

/// The maximum number of one-way links in a graph.
inline constexpr std::int64_t max_links = 200'000'000;

/// The adjacency lists of a `Graph` or a `Digraph`. It has no self-loops and no duplicates.
class Adjacency {
 public:
  /// The number of robots.
  [[nodiscard]] int size() const { return static_cast<int>(out_.offsets.size()) - 1; }

  /// The number of one-way links. A two-way link counts twice.
  [[nodiscard]] std::size_t links() const { return out_.targets.size(); }

  /// The robots that `robot` sends to, in order of id.
  [[nodiscard]] std::span<const int> neighbours(int robot) const { return out_.get_list(robot); }

  /// The robots that send to `robot`, in order of id.
  [[nodiscard]] std::span<const int> senders(int robot) const { return in_.get_list(robot); }

  /// Whether every robot can reach every other.
  [[nodiscard]] bool connected() const {
    return out_.is_reachable_from_root() && in_.is_reachable_from_root();
  }

  bool operator==(const Adjacency&) const = default;

 protected:
  /// \cond
  Adjacency(int robot_count, const Edges& edges, bool is_undirected) {
    check_size(robot_count, static_cast<std::int64_t>(edges.size()) * (is_undirected ? 2 : 1));
    for (const auto& [a, b] : edges) {
      if (std::min(a, b) >= 0 && std::max(a, b) < robot_count) continue;
      detail::require(false, "an edge", detail::make_string("(", a, ", ", b, ")"),
                      detail::make_string("between robots from 0 to ", robot_count - 1));
    }
    const SparseRows unsorted(robot_count, [&](const auto& add) {
      for (const auto& [a, b] : edges) {
        add(a, b);
        if (is_undirected) add(b, a);
      }
    });
    in_ = unsorted.transpose();
    out_ = in_.transpose();
  }

  // Generators call this first, to refuse a size before they allocate.
  static void check_size(std::int64_t robot_count, std::int64_t link_count) {
    detail::require_robot_count(robot_count);
    if (link_count <= max_links) return;
    detail::require(false, "the number of one-way links", link_count,
                    detail::make_string("at most ", max_links));
  }

  static Edges make_cycle(int robot_count) {
    check_size(robot_count, 0);
    Edges edges;
    for (int i = 0; i < robot_count; ++i) edges.emplace_back(i, (i + 1) % robot_count);
    return edges;
  }

  // Includes each ordered pair with `edge_probability`. Geometric skips take O(edges) time.
  static Edges draw_edges(int robot_count, double edge_probability, Random& random) {
    detail::require(edge_probability >= 0 && edge_probability <= 1, "edge_probability",
                    edge_probability, "from 0 to 1");
    const double pair_count = static_cast<double>(robot_count) * robot_count;
    check_size(robot_count, static_cast<std::int64_t>(edge_probability * pair_count));
    const auto draw_skip = [&] {
      return std::floor(std::log(1 - random.uniform()) / std::log1p(-edge_probability));
    };
    Edges edges;
    double index = edge_probability > 0 ? draw_skip() : pair_count;
    while (index < pair_count) {
      const auto pair = static_cast<std::int64_t>(index);
      edges.emplace_back(pair / robot_count, pair % robot_count);
      index += 1 + draw_skip();
    }
    return edges;
  }

  /// \endcond

 private:
  // Compressed sparse rows: robot i's list is targets[offsets[i]] up to targets[offsets[i + 1]].
  struct SparseRows {
    std::vector<std::size_t> offsets;
    std::vector<int> targets;

    SparseRows() = default;

    // `enumerate(add)` calls `add(robot, entry)` for each entry, and is called twice. Lists fill
    // from the back.
    SparseRows(int size, const auto& enumerate) : offsets(static_cast<std::size_t>(size) + 1) {
      enumerate([&](int robot, int /*entry*/) { ++offsets[robot]; });
      std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
      targets = std::vector<int>(offsets.back());
      enumerate([&](int robot, int entry) { targets[--offsets[robot]] = entry; });
    }

    // Reverses each link, which also sorts the lists and drops self-loops and duplicates.
    [[nodiscard]] SparseRows transpose() const {
      const int size = static_cast<int>(offsets.size()) - 1;
      const auto enumerate = [&](const auto& add) {
        std::vector<int> last_source(size, -1);
        for (int robot = size - 1; robot >= 0; --robot) {
          last_source[robot] = robot;
          for (const int other : get_list(robot)) {
            if (std::exchange(last_source[other], robot) != robot) add(other, robot);
          }
        }
      };
      return {size, enumerate};
    }

    [[nodiscard]] std::span<const int> get_list(int robot) const {
      detail::require_robot_index("the robot", robot, static_cast<int>(offsets.size()) - 1);
      return std::span(targets).subspan(offsets[robot], offsets[robot + 1] - offsets[robot]);
    }

    [[nodiscard]] bool is_reachable_from_root() const {
      std::vector<bool> is_visited(offsets.size() - 1);
      std::vector<int> queue{0};
      is_visited[0] = true;
      for (std::size_t next = 0; next < queue.size(); ++next) {
        for (const int other : get_list(queue[next])) {
          if (!is_visited[other]) queue.push_back(other);
          is_visited[other] = true;
        }
      }
      return queue.size() == is_visited.size();
    }

    bool operator==(const SparseRows&) const = default;
  };

  SparseRows out_;
  SparseRows in_;
};

}  // namespace daho
