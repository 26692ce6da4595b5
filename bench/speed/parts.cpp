// Timings of the library's parts in isolation.
#include <array>
#include <cmath>
#include <daho/consensus/ratio_consensus.hpp>
#include <daho/daho.hpp>
#include <daho/local/lbfgs.hpp>
#include <format>
#include <random>
#include <vector>

#include "quadratic_cost.hpp"
#include "speed.hpp"

namespace speed {
namespace {

constexpr int digits_parameter_count = 28'440;

void time_lbfgs_direction(State& state) {
  constexpr int pair_count = 3;
  daho::Lbfgs<float> memory(digits_parameter_count, pair_count);
  for (int pair = 0; pair < pair_count; ++pair) {
    const Eigen::VectorXf step = Eigen::VectorXf::Random(digits_parameter_count);
    memory.update(step, 2 * step);
  }
  Eigen::VectorXf direction(digits_parameter_count);
  for ([[maybe_unused]] auto iteration : state) {
    direction.setOnes();
    memory.apply(direction, [](Eigen::VectorXf& v) { v /= 2; });
  }
}

// Ten robots on a ring, with as many parameters as the digits network.
daho::Optimizer<Eigen::VectorXf> make_warm_optimizer() {
  daho::Optimizer optimizer(daho::Graph::ring(digits_robot_count),
                            [](int robot) { return SampledQuadraticCost{robot}; },
                            Eigen::VectorXf::Zero(digits_parameter_count), {.threads = 1});
  for (int round = 0; round < warmup_rounds; ++round) optimizer.step();
  return optimizer;
}

void time_simulated_round(State& state) {
  auto optimizer = make_warm_optimizer();
  for ([[maybe_unused]] auto iteration : state) optimizer.step();
}

// The same round through the public Robot, which encodes and checks each message.
void time_encoded_round(State& state) {
  constexpr int robot_count = digits_robot_count;
  std::vector<daho::Robot<Eigen::VectorXf>> team;
  for (int i = 0; i < robot_count; ++i) {
    team.emplace_back(i, robot_count, SampledQuadraticCost{i},
                      Eigen::VectorXf::Zero(digits_parameter_count));
  }
  const auto run_exchange = [&] {
    for (int i = 0; i < robot_count; ++i) {
      for (const int j : {(i + 1) % robot_count, (i + robot_count - 1) % robot_count})
        team[j].receive(team[i].message_for(j));
    }
    for (auto& robot : team) robot.step();
  };
  for (int round = 0; round < warmup_rounds; ++round) run_exchange();
  for ([[maybe_unused]] auto iteration : state) run_exchange();
}

void time_checkpoint(State& state, bool times_load) {
  const auto path =
      std::filesystem::temp_directory_path() / std::format("daho-speed-{}", std::random_device{}());
  auto optimizer = make_warm_optimizer();
  optimizer.save(path);
  for ([[maybe_unused]] auto iteration : state) {
    if (times_load) {
      optimizer.load(path);
    } else {
      optimizer.save(path);
    }
  }
  report_rate(state, "bytes", static_cast<double>(file_size(path)));
  remove(path);
}

// One complete consensus on two sums, on a directed ring.
void time_ratio_consensus(State& state, int robot_count) {
  std::vector<daho::RatioConsensus> team;
  for (int i = 0; i < robot_count; ++i) team.emplace_back(i, robot_count);
  std::vector<daho::RatioConsensus::Message> messages(robot_count);
  for ([[maybe_unused]] auto iteration : state) {
    for (int i = 0; i < robot_count; ++i) team[i].begin(std::array{1.0 + i, 1.0});
    while (team[0].waiting()) {
      for (int i = 0; i < robot_count; ++i) messages[i] = team[i].message();
      for (int i = 0; i < robot_count; ++i) team[(i + 1) % robot_count].receive(messages[i]);
      for (daho::RatioConsensus& robot : team) robot.step(1);
    }
  }
  if (team[0].sums().empty()) state.SkipWithError("ratio consensus returned no sums");
}

// Robots in a square, each with about ten others within a distance of one.
std::vector<Eigen::Vector2d> make_random_positions(int robot_count) {
  std::vector<Eigen::Vector2d> points(robot_count);
  constexpr double density = 3.25;  // Robots per unit area.
  const double half_width = std::sqrt(robot_count / density) / 2;
  for (Eigen::Vector2d& point : points) point = Eigen::Vector2d::Random() * half_width;
  return points;
}

void register_graph_benchmark(const char* name, int robot_count, auto make_graph) {
  register_benchmark(
      [=](State& state) {
        for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(make_graph().size());
      },
      std::format("graph/{}/{}", name, robot_count));
}

}  // namespace

void register_part_benchmarks() {
  register_benchmark(time_lbfgs_direction, "part/lbfgs_direction");
  register_benchmark(time_simulated_round, "part/simulated_round")->Iterations(50);
  register_benchmark(time_encoded_round, "part/encoded_round")->Iterations(50);
  register_benchmark([](State& state) { time_checkpoint(state, false); }, "part/checkpoint_save");
  register_benchmark([](State& state) { time_checkpoint(state, true); }, "part/checkpoint_load");
  for (const int n : {10, 100}) {
    register_benchmark([=](State& state) { time_ratio_consensus(state, n); },
                       std::format("part/ratio_consensus/{}", n));
  }
  for (const int n : {1000, 10'000}) {
    register_graph_benchmark("ring", n, [=] { return daho::Graph::ring(n); });
    register_graph_benchmark("random", n, [=] { return daho::Graph::random(n, 10.0 / n); });
    register_graph_benchmark("within_radius", n, [points = make_random_positions(n)] {
      return daho::Graph::within_radius(points, 1);
    });
  }
  register_graph_benchmark("complete", 1000, [] { return daho::Graph::complete(1000); });
}

}  // namespace speed
