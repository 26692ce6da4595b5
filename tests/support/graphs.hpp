#pragma once

#include <daho/graph/graph.hpp>
#include <utility>
#include <vector>

namespace support {

/// A complete graph of `clique_size` robots, with a path of `path_size` more attached to its last
/// robot.
inline daho::Graph make_lollipop_graph(int clique_size, int path_size) {
  std::vector<std::pair<int, int>> edges;
  for (int i = 1; i < clique_size + path_size; ++i) {
    for (int j = i < clique_size ? 0 : i - 1; j < i; ++j) edges.emplace_back(i, j);
  }
  return daho::Graph::from_edges(clique_size + path_size, edges);
}

}  // namespace support
