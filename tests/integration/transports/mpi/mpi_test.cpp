#include <daho/adapters/mpi.hpp>
// The adapter comes first, to show that it needs no other header.
#include <cstdlib>
#include <daho/daho.hpp>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/problems.hpp"
#include "support/quadratic_costs.hpp"
#include "support/results.hpp"
#include "support/temporary_directory.hpp"

namespace {

daho::Options make_mpi_options(daho::Options options = {}) {
  static const int atexit_result = [] {
    MPI_Init(nullptr, nullptr);
    return std::atexit([] { MPI_Finalize(); });
  }();
  REQUIRE(atexit_result == 0);
  options.processes = daho::mpi::processes();
  return options;
}

template <class CostFactory, class V>
void check_same_bits(const daho::Graph& graph, const CostFactory& cost_of, const V& start,
                     daho::Options options) {
  const daho::Options mpi_options = make_mpi_options(options);
  daho::Optimizer ranks(graph, cost_of, start, mpi_options);
  while (ranks.step()) continue;
  const auto result = ranks.result();
  if (mpi_options.processes->rank() != mpi_options.processes->size() - 1) return;
  options.threads = 1;
  daho::Optimizer single_process(graph, cost_of, start, options);
  while (single_process.step()) continue;
  CHECK(support::are_identical(result, single_process.result()));
}

// Returns rank 0's `local_path` on every rank.
std::string broadcast_path(const daho::Options& options, const std::string& local_path) {
  daho::Bytes bytes = options.processes->rank() == 0 ? daho::encode(local_path) : daho::Bytes{};
  options.processes->concatenate(bytes, true);
  std::string name;
  daho::Archive::reader(bytes)(name);
  return name;
}

const daho::Network faulty_network{.loss = 0.2,
                                   .delay = 2,
                                   .duplicates = 0.1,
                                   .slow = {{.robot = 1}},
                                   .outages = {{.robot = 2, .from = 10, .until = 30}}};

}  // namespace

TEST_CASE("ranks give results that are bit-identical to the simulator's") {
  const daho::Options options{.max_rounds = 60,
                              .network = GENERATE(daho::Network{}, faulty_network)};
  const support::Problem problem = support::make_least_squares_problem(7);
  check_same_bits(daho::Graph::ring(7), problem, problem.get_start(), options);
  check_same_bits(daho::Graph::complete(3), support::make_noisy_cost,
                  Eigen::VectorXf::Zero(5).eval(), options);
}

TEST_CASE("ranks exchange a million parameters") {
  const daho::Graph graph = GENERATE(daho::Graph::star(4), daho::Graph::complete(4));
  check_same_bits(graph, support::make_noisy_cost, Eigen::VectorXf::Zero(1'000'000).eval(),
                  {.max_rounds = 3});
}

TEST_CASE("a rank builds only its own costs, and sees the others' answers after gather") {
  const support::Problem problem = support::make_diagonal_problem(6);
  const daho::Options options = make_mpi_options();
  std::vector<int> built_robots;
  const auto cost_of = [&](int robot) { return problem(built_robots.emplace_back(robot)); };
  daho::Optimizer optimizer(daho::Graph::ring(6), cost_of, problem.get_start(), options);
  while (optimizer.step()) continue;
  CHECK(optimizer.status() == daho::Status::converged);
  CHECK(std::ssize(built_robots) <= 1 + 5 / options.processes->size());
  for (int robot = 0; robot < 6; ++robot) {
    CHECK(optimizer.holds(robot) == (std::ranges::count(built_robots, robot) == 1));
    if (optimizer.holds(robot)) continue;
    CHECK_THROWS_WITH(optimizer.parameters(robot), ContainsSubstring("gather"));
  }
  optimizer.gather();
  for (int robot = 0; robot < 6; ++robot) {
    CHECK(optimizer.parameters(robot).isApprox(problem.compute_optimum(), 1e-7));
  }
}

TEST_CASE("a checkpoint moves between ranks and the simulator") {
  const support::Problem problem = support::make_least_squares_problem(5);
  const daho::Graph ring = daho::Graph::ring(5);
  const daho::Options options{.max_rounds = 60, .network = faulty_network};
  const daho::Options mpi_options = make_mpi_options(options);
  const support::TemporaryDirectory directory;
  const std::string path = broadcast_path(mpi_options, directory / "state");
  daho::Optimizer ranks(ring, problem, problem.get_start(), mpi_options);
  daho::Optimizer single_process(ring, problem, problem.get_start(), options);
  daho::Optimizer uninterrupted(ring, problem, problem.get_start(), options);
  while (uninterrupted.step()) continue;

  while (ranks.progress().round < 20) ranks.step();
  ranks.save(path, "note");
  CHECK(single_process.load(path) == "note");
  while (single_process.progress().round < 40) single_process.step();
  single_process.save(directory / "local", "later");
  CHECK(ranks.load(directory / "local") == "later");
  CHECK_THROWS_WITH(ranks.load(directory / "none"), ContainsSubstring("No such file"));
  while (ranks.step()) continue;
  CHECK(support::are_identical(ranks.result(), uninterrupted.result()));
}

TEST_CASE("an error on one rank propagates to all ranks with its message") {
  const daho::Graph ring = daho::Graph::ring(4);
  support::Problem problem = support::make_diagonal_problem(4);
  daho::Options options = make_mpi_options();
  const bool is_last_rank = options.processes->rank() == options.processes->size() - 1;
  const auto solve = [&] {
    daho::Optimizer optimizer(ring, problem, problem.get_start(), options);
    while (optimizer.step()) continue;
    return optimizer.result();
  };

  SECTION("in building a cost") {
    problem.costs[3] = [](const auto&, auto&) -> double { throw std::runtime_error("no lidar"); };
    CHECK_THROWS_WITH(solve(), ContainsSubstring("no lidar"));
  }
  SECTION("in a step") {
    problem.costs[3] = [original = problem(3), calls = 0](const auto& x, auto& gradient) mutable {
      return ++calls < 20 ? original(x, gradient) : throw std::runtime_error("flat battery");
    };
    CHECK_THROWS_WITH(solve(), ContainsSubstring("flat battery"));
  }
  SECTION("in the observer") {
    options.observer = [&](const auto&) {
      return !is_last_rank ? true : throw std::runtime_error("no log");
    };
    CHECK_THROWS_WITH(solve(), ContainsSubstring("no log"));
  }
  SECTION("in a save by the observer") {
    std::optional<daho::Optimizer<Eigen::VectorXd>> optimizer;
    const support::TemporaryDirectory directory;
    options.observer = [&](const auto&) {
      return optimizer->save(directory / "missing/state"), true;
    };
    optimizer.emplace(ring, problem, problem.get_start(), options);
    CHECK_THROWS_WITH(optimizer->step(), ContainsSubstring("cannot write"));
  }
  SECTION("in the options") {
    options.seed = is_last_rank ? 1 : 0;
    if (options.processes->size() > 1) CHECK_THROWS_WITH(solve(), ContainsSubstring("its seed is"));
  }
  SECTION("a stop request") {
    options.observer = [&](const daho::Progress& now) { return !is_last_rank || now.round < 3; };
    const auto result = solve();
    CHECK(result.status == daho::Status::stopped);
    CHECK(result.rounds == 3);
  }
}

TEST_CASE("the manual's program runs", "[.manual]") {
  const support::Problem cost_of = support::make_diagonal_problem(8);
  const Eigen::VectorXd start = cost_of.get_start();
  const auto program = [&](int argc, char** argv) {
    return daho::mpi::run(argc, argv, [&] {
      const daho::Options options{.processes = daho::mpi::processes()};
      daho::Optimizer optimizer(daho::Graph::ring(8), cost_of, start, options);
      while (optimizer.step()) continue;
      const auto result = optimizer.result();
      if (options.processes->rank() == 0) std::cout << result.report();
      return 0;
    });
  };
  CHECK(program(0, nullptr) == 0);
}

TEST_CASE("an error outside the library aborts the ranks that wait", "[.abort]") {
  const support::Problem problem = support::make_diagonal_problem(4);
  const int code = daho::mpi::run(0, nullptr, [&] {
    const daho::Options options{.processes = daho::mpi::processes()};
    if (options.processes->rank() == 1) throw std::runtime_error("rank 1 has no data");
    return daho::Optimizer(daho::Graph::ring(4), problem, problem.get_start(), options).size();
  });
  FAIL("the rank was not aborted, and returned " << code);
}
