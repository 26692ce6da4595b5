#include <algorithm>
#include <daho/detail/runtime/any_topology.hpp>
#include <daho/graph/graph.hpp>
#include <daho/graph/mixing.hpp>
#include <set>
#include <vector>

#include "support/catch.hpp"

namespace {

using daho::Digraph;
using daho::Graph;

std::vector<int> list_neighbours(const daho::Adjacency& graph, int robot) {
  return {graph.neighbours(robot).begin(), graph.neighbours(robot).end()};
}

void check_simple_and_stochastic(const Graph& graph) {
  for (int i = 0; i < graph.size(); ++i) {
    const std::vector<int> neighbours = list_neighbours(graph, i);
    CHECK(std::ranges::adjacent_find(neighbours, std::greater_equal{}) == neighbours.end());
    CHECK(std::ranges::count(neighbours, i) == 0);
    CHECK(std::ranges::equal(neighbours, graph.senders(i)));
  }
  const Eigen::MatrixXd weights = daho::metropolis_matrix(graph);
  CHECK(weights == weights.transpose());
  CHECK(weights.minCoeff() >= 0);
  CHECK(weights.rowwise().sum().isOnes(1e-14));
  CHECK(graph.connected());
}

}  // namespace

TEST_CASE("every generator gives a simple connected graph with doubly stochastic weights") {
  for (const int n : {1, 2, 3, 4, 9}) {
    CAPTURE(n);
    for (const Graph& graph : {Graph::ring(n), Graph::path(n), Graph::star(n), Graph::complete(n),
                               Graph::random(n, 0), Graph::random(n, 0.4, 7)}) {
      CHECK(graph.size() == n);
      check_simple_and_stochastic(graph);
    }
    for (const int columns : {1, 2, 3}) {
      check_simple_and_stochastic(Graph::grid(n, columns));
      check_simple_and_stochastic(Graph::torus(n, columns));
    }
  }
}

TEST_CASE("generators give the documented edges") {
  CHECK(list_neighbours(Graph::ring(5), 0) == std::vector{1, 4});
  CHECK(list_neighbours(Graph::path(5), 4) == std::vector{3});
  CHECK(list_neighbours(Graph::star(4), 0) == std::vector{1, 2, 3});
  CHECK(list_neighbours(Graph::star(4), 2) == std::vector{0});
  CHECK(list_neighbours(Graph::grid(3, 4), 7) == std::vector{3, 6, 11});
  CHECK(list_neighbours(Graph::torus(3, 4), 0) == std::vector{1, 3, 4, 8});
  CHECK(Graph::complete(6).links() == 30);
  CHECK(Graph::random(6, 1) == Graph::complete(6));
  CHECK(Graph::from_edges(3, {{0, 1}, {1, 0}, {2, 1}, {2, 2}}) == Graph::path(3));
  CHECK_FALSE(Graph::from_edges(3, {{0, 1}}).connected());
}

TEST_CASE("Metropolis weights follow the larger degree") {
  const Eigen::MatrixXd weights = daho::metropolis_matrix(Graph::star(4));
  CHECK(weights(0, 1) == 0.25);
  CHECK(weights(1, 1) == 0.75);
  CHECK(weights(1, 2) == 0);
}

TEST_CASE("a random graph has the expected edge count, and depends on its seed") {
  const double links = static_cast<double>(Digraph::random(300, 0.2, 1).links());
  CHECK(links == Approx(300 + 0.2 * 300 * 298).epsilon(0.03));
  CHECK(Graph::random(30, 0.1, 1) == Graph::random(30, 0.1, 1));
  CHECK(Graph::random(30, 0.1, 1) != Graph::random(30, 0.1, 2));
}

TEST_CASE("robots within the radius are linked, and no others") {
  daho::Random random(3);
  std::vector<Eigen::Vector2d> points(40);
  for (Eigen::Vector2d& point : points) point = {random.uniform(), random.uniform()};
  daho::Edges expected;
  for (int i = 0; i < 40; ++i) {
    for (int j = 0; j < i; ++j) {
      if ((points[i] - points[j]).norm() <= 0.3) expected.emplace_back(i, j);
    }
  }
  CHECK(Graph::within_radius(points, 0.3) == Graph::from_edges(40, expected));
}

TEST_CASE("a digraph's links go one way") {
  CHECK(list_neighbours(Digraph::ring(4), 3) == std::vector{0});
  CHECK(Digraph::ring(4).senders(3)[0] == 2);
  CHECK(Digraph::random(50, 0.01, 5).connected());
  CHECK_FALSE(Digraph::from_edges(3, {{0, 1}, {1, 2}}).connected());
  STATIC_REQUIRE(daho::detail::Undirected<daho::ChangingGraph>);
  STATIC_REQUIRE_FALSE(daho::detail::Undirected<Digraph>);
}

TEST_CASE("any list of links, with loops and repeats, gives each robot its neighbours in order") {
  daho::Random random(GENERATE(1, 2, 3));
  const int robot_count = GENERATE(1, 3, 20);
  daho::Edges edges;
  std::vector<std::set<int>> successors(robot_count);
  std::vector<std::set<int>> predecessors(robot_count);
  for (int k = 0; k < 5 * robot_count; ++k) {
    const auto [a, b] =
        edges.emplace_back(std::pair{random.below(robot_count), random.below(robot_count)});
    if (a == b) continue;
    successors[a].insert(b);
    predecessors[b].insert(a);
  }
  const auto directed = daho::Digraph::from_edges(robot_count, edges);
  const auto undirected = daho::Graph::from_edges(robot_count, edges);
  for (int i = 0; i < robot_count; ++i) {
    CHECK(std::ranges::equal(directed.neighbours(i), successors[i]));
    CHECK(std::ranges::equal(directed.senders(i), predecessors[i]));
    successors[i].merge(predecessors[i]);
    CHECK(std::ranges::equal(undirected.neighbours(i), successors[i]));
  }
}

TEST_CASE("a changing graph gives each round's links, and keeps its size") {
  daho::detail::AnyTopology links(daho::ChangingGraph(
      4, [](int round) { return round == 0 ? Graph::ring(4) : Graph::star(3 + round); }));
  CHECK(links.load_links(0) == Graph::ring(4));
  CHECK(links.load_links(1) == Graph::star(4));
  CHECK_THROWS_WITH(links.load_links(2),
                    ContainsSubstring("links_at(2) returned a graph of 5 robots, expected 4"));
}

TEST_CASE("invalid graphs are rejected by name, before they are built") {
  CHECK_THROWS_WITH(Graph::ring(0), ContainsSubstring("number of robots is 0"));
  CHECK_THROWS_WITH(Graph::grid(-2, -2), ContainsSubstring("rows is -2"));
  CHECK_THROWS_WITH(Graph::grid(100'000, 100'000), ContainsSubstring("10000000000"));
  CHECK_THROWS_WITH(Graph::complete(1'000'000), ContainsSubstring("one-way links"));
  CHECK_THROWS_WITH(Graph::from_edges(3, {{1, 3}}), ContainsSubstring("(1, 3)"));
  CHECK_THROWS_AS(Graph::random(3, 1.5), std::invalid_argument);
  CHECK_THROWS_WITH(Graph::ring(3).neighbours(3), ContainsSubstring("robot is 3"));
}
