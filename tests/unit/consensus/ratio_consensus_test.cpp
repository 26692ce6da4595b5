#include <algorithm>
#include <cmath>
#include <daho/consensus/ratio_consensus.hpp>
#include <daho/graph/graph.hpp>
#include <limits>
#include <vector>

#include "support/catch.hpp"

namespace {

using Terms = std::vector<std::vector<double>>;

// Each robot's sums. The message with the index `lost_index` is dropped.
Terms compute_team_sums(const daho::Digraph& graph, const Terms& terms, int lost_index = -1) {
  const int size = graph.size();
  std::vector<daho::RatioConsensus> team;
  for (int i = 0; i < size; ++i) team.emplace_back(i, size).begin(terms[i]);
  std::vector<daho::RatioConsensus::Message> sent(size);
  for (int exchange = 0, count = 0; exchange < 2 * (size - 1); ++exchange) {
    for (int i = 0; i < size; ++i) sent[i] = team[i].message();
    for (int i = 0; i < size; ++i) {
      for (const int to : graph.neighbours(i)) {
        if (count++ != lost_index) team[to].receive(sent[i]);
      }
    }
    for (int i = 0; i < size; ++i) team[i].step(static_cast<int>(graph.neighbours(i).size()));
  }
  Terms sums;
  for (const auto& robot : team) sums.emplace_back(robot.sums().begin(), robot.sums().end());
  return sums;
}

void check_exact_sums(const daho::Digraph& graph, std::uint64_t seed) {
  daho::Random random(seed);
  Terms terms;
  for (int i = 0; i < graph.size(); ++i) {
    terms.push_back({0.1, i == 0 ? 7.0 : 1.0, 1 + 1e-10 * random.normal(),
                     std::pow(10, random.uniform(-200, 200)), -std::pow(10, random.uniform(-9, 9)),
                     1e-300 * random.uniform(), 1 + 2 * random.normal(), 0});
  }
  const Terms sums = compute_team_sums(graph, terms);
  CHECK(std::ranges::count(sums, sums[0]) == graph.size());
  REQUIRE(sums[0].size() == terms[0].size());
  for (std::size_t k = 0; k < sums[0].size(); ++k) {
    long double expected = 0;
    for (const auto& robot_values : terms) expected += robot_values[k];
    CHECK_THAT(sums[0][k], WithinRel(static_cast<double>(expected), 1e-12));
  }
}

}  // namespace

TEST_CASE("ratio consensus is exact, and the same at every robot") {
  check_exact_sums(daho::Digraph::ring(100), 1);
  for (const int size : {1, 2, 3, 4, 7, 8, 16, 31, 64, 200}) {
    INFO(size << " robots");
    check_exact_sums(daho::Digraph::random(size, 1.0 / size, size), size);
    if (size < 50) check_exact_sums(daho::Digraph::random(size, 1, size), size);
  }
}

TEST_CASE("ratio consensus gives no sum rather than a wrong one") {
  const Terms terms{{1}, {20}, {300}, {4000}};
  const auto is_correct_or_empty = [&](const Terms& sums) {
    return std::ranges::all_of(sums, [](const auto& robot_values) {
      return robot_values.empty() || robot_values[0] == 4321;
    });
  };
  const auto ring = daho::Digraph::ring(4);
  for (int lost_index = 0; lost_index < 24; ++lost_index)
    CHECK(is_correct_or_empty(compute_team_sums(ring, terms, lost_index)));
  for (unsigned links = 0; links < 1U << 12U; ++links) {  // Every digraph of four robots.
    std::vector<std::pair<int, int>> edges;
    for (int bit = 0; bit < 12; ++bit) {
      if ((links >> bit & 1U) != 0) edges.emplace_back(bit / 3, (bit / 3 + 1 + bit % 3) % 4);
    }
    REQUIRE(is_correct_or_empty(compute_team_sums(daho::Digraph::from_edges(4, edges), terms)));
  }
  CHECK(compute_team_sums(ring, {{1}, {std::numeric_limits<double>::infinity()}, {1}, {1}}) ==
        Terms(4));
  CHECK_THROWS_WITH(daho::RatioConsensus(0, 5000), ContainsSubstring("at most 4096"));
}
