#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "daho/core/random.hpp"
#include "daho/detail/error.hpp"
#include "daho/graph/adjacency.hpp"

namespace daho {

/// A fixed graph of two-way links.
class Graph : public Adjacency {
 public:
  /// The links in `edges`. Self-loops and duplicates, in either direction, are ignored.
  static Graph from_edges(int robot_count, const Edges& edges) { return {robot_count, edges}; }

  /// Robot i is linked to i + 1, and the last to the first.
  static Graph ring(int robot_count) { return {robot_count, make_cycle(robot_count)}; }

  /// Robot i is linked to i + 1.
  static Graph path(int robot_count) { return grid(1, robot_count); }

  /// Robot 0 is linked to all others.
  static Graph star(int robot_count) {
    Edges edges = make_cycle(robot_count);
    for (auto& edge : edges) edge.first = 0;
    return {robot_count, edges};
  }

  /// Every two robots are linked.
  static Graph complete(int robot_count) {
    check_size(robot_count, std::int64_t{robot_count} * (std::int64_t{robot_count} - 1));
    Edges edges;
    for (int i = 0; i < robot_count; ++i) {
      for (int j = 0; j < i; ++j) edges.emplace_back(i, j);
    }
    return {robot_count, edges};
  }

  /// Robots are numbered row by row, and linked to the four adjacent ones.
  static Graph grid(int rows, int columns) { return make_lattice(rows, columns, false); }

  /// A grid whose rows and columns wrap around.
  static Graph torus(int rows, int columns) { return make_lattice(rows, columns, true); }

  /// A random spanning tree from `seed`, and each other link with `edge_probability`.
  static Graph random(int robot_count, double edge_probability, std::uint64_t seed = 0) {
    Random generator(hash_combine(seed));
    Edges edges = draw_edges(robot_count, edge_probability, generator);
    std::erase_if(edges, [](const auto& edge) { return edge.first < edge.second; });
    const std::vector<int> order = generator.permutation(robot_count);
    for (int i = 1; i < robot_count; ++i) edges.emplace_back(order[i], order[generator.below(i)]);
    return {robot_count, edges};
  }

  /// Robots at most `radius` apart are linked. `points` is a list of Eigen vectors.
  template <class Points>
  static Graph within_radius(const Points& points, double radius) {
    const auto robot_count = static_cast<int>(std::size(points));
    check_size(robot_count, 0);
    detail::require(radius >= 0, "the radius", radius, "at least 0");
    std::vector<std::pair<double, int>> order;  // A sweep along the first coordinate.
    for (int i = 0; i < robot_count; ++i) {
      detail::require(points[i].allFinite(), "a position", points[i].transpose(), "finite");
      order.emplace_back(points[i][0], i);
    }
    std::sort(order.begin(), order.end());
    Edges edges;
    for (auto a = order.begin(); a != order.end(); ++a) {
      for (auto b = a + 1; b != order.end() && b->first - a->first <= radius; ++b) {
        const double distance = (points[a->second] - points[b->second]).norm();
        if (distance <= radius) edges.emplace_back(a->second, b->second);
      }
      check_size(robot_count, 2 * std::ssize(edges));
    }
    return {robot_count, edges};
  }

  /// The links in any round.
  [[nodiscard]] const Graph& at(int /*round*/) const { return *this; }

 private:
  Graph(int robot_count, const Edges& edges) : Adjacency(robot_count, edges, true) {}

  static Graph make_lattice(int rows, int columns, bool is_periodic) {
    detail::require(rows >= 1, "the number of rows", rows, "at least 1");
    check_size(std::int64_t{rows} * columns, 0);
    Edges edges;
    for (int r = 0; r < rows; ++r) {
      for (int c = 0; c < columns; ++c) {
        const int i = r * columns + c;
        if (is_periodic || c + 1 < columns) edges.emplace_back(i, r * columns + (c + 1) % columns);
        if (is_periodic || r + 1 < rows) edges.emplace_back(i, (r + 1) % rows * columns + c);
      }
    }
    return {rows * columns, edges};
  }
};

/// A fixed graph of one-way links. Methods that need two-way links refuse it at compile time.
class Digraph : public Adjacency {
 public:
  /// The first robot of each pair sends to the second.
  static Digraph from_edges(int robot_count, const Edges& edges) { return {robot_count, edges}; }

  /// Robot i sends to i + 1, and the last to the first.
  static Digraph ring(int robot_count) { return {robot_count, make_cycle(robot_count)}; }

  /// A random Hamiltonian cycle from `seed`, and each other link with `edge_probability`.
  static Digraph random(int robot_count, double edge_probability, std::uint64_t seed = 0) {
    Random generator(hash_combine(seed));
    Edges edges = draw_edges(robot_count, edge_probability, generator);
    const std::vector<int> order = generator.permutation(robot_count);
    for (const auto& [a, b] : make_cycle(robot_count)) edges.emplace_back(order[a], order[b]);
    return {robot_count, edges};
  }

  /// The links in any round.
  [[nodiscard]] const Digraph& at(int /*round*/) const { return *this; }

 private:
  Digraph(int robot_count, const Edges& edges) : Adjacency(robot_count, edges, false) {}
};

/// Two-way links that change from round to round.
class ChangingGraph {
 public:
  /// `links_at(round)` is called at the start of each round, on the caller's thread.
  ChangingGraph(int robot_count, std::function<Graph(int)> links_at)
      : robot_count_(robot_count), links_at_(std::move(links_at)) {}

  /// The number of robots.
  [[nodiscard]] int size() const { return robot_count_; }

  /// The links in `round`.
  [[nodiscard]] Graph at(int round) const { return links_at_(round); }

 private:
  int robot_count_;
  std::function<Graph(int)> links_at_;
};

/// The graph of `solve`: `at(round)` returns a `Graph` or a `Digraph` of `size()` robots.
template <class G>
concept Topology = requires(const G& graph) {
  { graph.size() } -> std::convertible_to<int>;
  { graph.at(0) } -> std::convertible_to<const Adjacency&>;
};

namespace detail {

/// Whether all links of a topology are two-way.
template <class G>
concept Undirected = std::convertible_to<decltype(std::declval<const G&>().at(0)), const Graph&>;

}  // namespace detail

}  // namespace daho
