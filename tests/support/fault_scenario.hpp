#pragma once

#include <algorithm>
#include <cstdint>
#include <daho/daho.hpp>
#include <format>
#include <string>
#include <vector>

#include "format_streamed.hpp"
#include "problems.hpp"

namespace support {

/// A random convex problem, graph and set of faults. Outages and partitions end, except that one
/// scenario in four has a permanent crash.
class RandomFaultScenario {
 public:
  explicit RandomFaultScenario(std::uint64_t seed)
      : random_(daho::hash_combine(seed)), options_{.threads = 1, .seed = seed} {
    daho::Network& network = options_.network;
    if (draw_bernoulli(0.7)) network.loss = random_.uniform(0, 0.4);
    if (draw_bernoulli(0.3)) network.burst = 2 + random_.below(10);
    if (draw_bernoulli(0.4)) network.delay = 1 + random_.below(5);
    if (draw_bernoulli(0.3)) network.duplicates = random_.uniform(0, 0.5);
    while (draw_bernoulli(0.25))
      network.slow.push_back({random_.below(robot_count_), 2 + random_.below(3)});
    while (draw_bernoulli(0.4)) network.partitions.push_back(draw_partition());
    while (draw_bernoulli(0.5)) network.outages.push_back(draw_outage());
    if (draw_bernoulli(0.25))
      network.outages.push_back({random_.below(robot_count_), random_.below(100)});
  }

  /// Runs the scenario. Returns a description of the failure, or an empty string on success.
  [[nodiscard]] std::string run_and_get_error(const daho::Daho& method) const {
    daho::Optimizer optimizer(graph_, problem_, problem_.get_start(), options_, method);
    while (optimizer.step()) continue;
    const auto result = optimizer.result();
    int crashed_robot = -1;
    for (const daho::Outage& outage : options_.network.outages) {
      if (outage.until == daho::forever && outage.from < result.rounds)
        crashed_robot = outage.robot;
    }
    double error = 0;
    for (const std::vector<int>& component : find_components(crashed_robot)) {
      std::vector<Eigen::VectorXd> answers;
      for (const int robot : component) answers.push_back(result.parameters[robot]);
      error = std::max(error, compute_max_error(answers, problem_.compute_optimum(component)));
    }
    const daho::Status expected_status =
        crashed_robot < 0 ? daho::Status::converged : daho::Status::partial;
    if (result.status == expected_status && error < 1e-6) return {};
    return std::format("{}, {} robots: {} after {} rounds with error {}, expected {}",
                       problem_.name, robot_count_, format_streamed(result.status), result.rounds,
                       error, format_streamed(expected_status));
  }

 private:
  bool draw_bernoulli(double probability) { return random_.uniform() < probability; }

  // Every subset of the robots has a unique optimum in each of these.
  Problem draw_problem() {
    const int kind = random_.below(4);
    if (kind < 2) return make_diagonal_problem(robot_count_, kind == 0 ? 1 : 100);
    return kind == 2 ? make_least_squares_problem(robot_count_, 12)
                     : make_logistic_problem(robot_count_);
  }

  daho::Graph draw_graph() {
    const int kind = random_.below(6);
    if (kind == 0) return daho::Graph::ring(robot_count_);
    if (kind == 1) return daho::Graph::path(robot_count_);
    if (kind == 2) return daho::Graph::star(robot_count_);
    return daho::Graph::random(robot_count_, kind == 3 ? 1 : 0.2, random_.bits());
  }

  daho::Partition draw_partition() {
    daho::Partition partition{.from = random_.below(200)};
    partition.until = partition.from + 1 + random_.below(300);
    for (int robot = 0; robot < robot_count_; ++robot) {
      if (draw_bernoulli(0.4)) partition.side.push_back(robot);
    }
    return partition;
  }

  daho::Outage draw_outage() {
    const int from = draw_bernoulli(0.2) ? 0 : random_.below(200);
    return {random_.below(robot_count_), from,
            from + 1 + random_.below(draw_bernoulli(0.5) ? 10 : 300), draw_bernoulli(0.4)};
  }

  // The connected components of the graph without `crashed_robot`.
  [[nodiscard]] std::vector<std::vector<int>> find_components(int crashed_robot) const {
    std::vector<std::vector<int>> components;
    std::vector<bool> is_visited(robot_count_);
    for (int first = 0; first < robot_count_; ++first) {
      if (is_visited[first] || first == crashed_robot) continue;
      std::vector<int>& component = components.emplace_back(1, first);
      is_visited[first] = true;
      for (std::size_t next = 0; next < component.size(); ++next) {
        for (const int neighbour : graph_.neighbours(component[next])) {
          if (!is_visited[neighbour] && neighbour != crashed_robot) component.push_back(neighbour);
          is_visited[neighbour] = true;
        }
      }
    }
    return components;
  }

  daho::Random random_;
  daho::Options options_;
  int robot_count_ = 4 + random_.below(7);
  Problem problem_ = draw_problem();
  daho::Graph graph_ = draw_graph();
};

}  // namespace support
