#include <sys/resource.h>

#include <csignal>
#include <daho/daho.hpp>
#include <filesystem>
#include <string>
#include <system_error>

#include "support/catch.hpp"
#include "support/problems.hpp"
#include "support/quadratic_costs.hpp"
#include "support/results.hpp"
#include "support/temporary_directory.hpp"

namespace {

const daho::Network faulty_network{.loss = 0.2,
                                   .delay = 3,
                                   .duplicates = 0.1,
                                   .slow = {{.robot = 1}},
                                   .partitions = {{.side = {0, 1}, .from = 45, .until = 55}},
                                   .outages = {{.robot = 2, .from = 20, .until = 40}}};

daho::Optimizer<Eigen::VectorXd> make_deterministic_optimizer(const daho::Options& options = {}) {
  const support::Problem problem = support::make_least_squares_problem(5);
  return {daho::Graph::ring(5), problem, problem.get_start(), options};
}

daho::Optimizer<Eigen::VectorXf> make_sampled_optimizer(const daho::Options& options = {}) {
  return {daho::Graph::ring(3), support::make_noisy_cost, Eigen::VectorXf::Zero(2), options};
}

void run_rounds(auto& optimizer, int rounds) {
  for (int k = 0; k < rounds; ++k) optimizer.step();
}

void check_resume(const auto& make_optimizer, const daho::Options& options) {
  const support::TemporaryDirectory directory;
  auto uninterrupted = make_optimizer(options);
  run_rounds(uninterrupted, 80);
  auto saved = make_optimizer(options);
  for (int round = 0; round < 80; round += 8) {
    saved.save(directory / "state", std::to_string(round));
    saved = make_optimizer(options);
    REQUIRE(saved.load(directory / "state") == std::to_string(round));
    run_rounds(saved, 8);
  }
  CHECK(support::are_identical(saved.result(), uninterrupted.result()));
}

}  // namespace

TEST_CASE("a run resumed every few rounds is bit-identical to an uninterrupted one") {
  const daho::Options options{.seed = 4, .network = GENERATE(daho::Network{}, faulty_network)};
  check_resume(make_deterministic_optimizer, options);
  check_resume(make_sampled_optimizer, options);
}

TEST_CASE("loading restores an earlier round, and may raise max_rounds") {
  const support::TemporaryDirectory directory;
  auto short_run = make_sampled_optimizer({.max_rounds = 10});
  run_rounds(short_run, 10);
  REQUIRE(short_run.status() == daho::Status::max_rounds);
  short_run.save(directory / "state");

  auto long_run = make_sampled_optimizer({.max_rounds = 30});
  run_rounds(long_run, 30);
  const auto expected = long_run.result();
  long_run.load(directory / "state");
  CHECK(long_run.status() == daho::Status::running);
  CHECK(long_run.progress().round == 10);
  run_rounds(long_run, 20);
  CHECK(support::are_identical(long_run.result(), expected));
}

TEST_CASE("a failed run is still failed, by the same robot, once it is loaded") {
  const support::TemporaryDirectory directory;
  support::Problem problem = support::make_least_squares_problem(5);
  problem.costs[3] = [original = problem.costs[3]](const auto& x, auto& gradient) {
    return original(x, gradient) / 2;
  };
  daho::Optimizer failed(daho::Graph::ring(5), problem, problem.get_start());
  daho::Optimizer loaded(daho::Graph::ring(5), problem, problem.get_start());
  while (failed.step()) {
  }
  failed.save(directory / "state");
  loaded.load(directory / "state");
  CHECK(loaded.status() == daho::Status::wrong_gradient);
  CHECK(loaded.result().failed_robot == 3);
}

TEST_CASE("a checkpoint of another run is rejected with the difference") {
  const support::TemporaryDirectory directory;
  const std::string path = directory / "state";
  auto saved = make_deterministic_optimizer();
  run_rounds(saved, 5);
  saved.save(path);
  const support::Problem problem = support::make_least_squares_problem(5);
  const daho::Graph ring = daho::Graph::ring(5);
  const Eigen::VectorXd zero = problem.get_start();
  const auto check_rejected = [&](auto optimizer, const std::string& difference) {
    run_rounds(optimizer, 2);
    optimizer.save(directory / "before");
    CHECK_THROWS_AS(optimizer.load(path), std::invalid_argument);
    CHECK_THROWS_WITH(optimizer.load(path),
                      ContainsSubstring(difference) && ContainsSubstring(path));
    optimizer.save(directory / "after");
    CHECK(directory.read_file("after") == directory.read_file("before"));
  };
  using Optimizer = daho::Optimizer<Eigen::VectorXd>;
  check_rejected(make_deterministic_optimizer({.seed = 3}), "seed is 0, not 3");
  check_rejected(make_deterministic_optimizer({.tolerance = 1e-4}),
                 "tolerance is 1e-08, not 0.0001");
  check_rejected(make_deterministic_optimizer({.network = {.loss = 0.1}}), "options.network");
  check_rejected(make_sampled_optimizer(), "scalar is double, not float");
  check_rejected(Optimizer(daho::Graph::ring(4), problem, zero), "number of robots is 5, not 4");
  check_rejected(Optimizer(daho::Graph::path(5), problem, zero), "graph");
  check_rejected(Optimizer(ring, problem, Eigen::VectorXd::Ones(10).eval()), "start");
  check_rejected(Optimizer(ring, problem, zero, {}, daho::Daho{.steps = 7}), "constants");
  check_rejected(Optimizer(ring, support::make_logistic_problem(5),
                           support::make_logistic_problem(5).get_start()),
                 "parameters is 10, not 6");
  support::Problem other = problem;
  other.costs[3] = other.costs[4];
  check_rejected(Optimizer(ring, other, zero), "robot 3's cost");
}

TEST_CASE("a corrupt checkpoint is rejected with the cause, and changes nothing") {
  const support::TemporaryDirectory directory;
  auto optimizer = make_sampled_optimizer();
  optimizer.save(directory / "valid");
  const std::string valid_bytes = directory.read_file("valid");
  run_rounds(optimizer, 3);
  const auto expected = optimizer.result();
  const auto check_rejected = [&](const std::string& bytes, const std::string& cause) {
    directory.write_file("invalid", bytes);
    CHECK_THROWS_WITH(optimizer.load(directory / "invalid"),
                      ContainsSubstring("invalid is " + cause));
  };
  const auto flip_bit = [&](std::size_t offset) {
    std::string bytes = valid_bytes;
    bytes[offset] ^= 4;
    return bytes;
  };
  check_rejected("", "truncated");
  check_rejected(valid_bytes.substr(0, valid_bytes.size() - 1), "truncated");
  check_rejected(valid_bytes + "\n", "corrupt");
  check_rejected(flip_bit(valid_bytes.size() / 2), "corrupt");
  check_rejected(flip_bit(4), "in a version");
  check_rejected("<html>Not found</html>", "not a checkpoint");
  CHECK_THROWS_WITH(optimizer.load(directory / "none"), ContainsSubstring("No such file"));
  CHECK_THROWS_AS(optimizer.load(directory / ""), std::system_error);
  CHECK(support::are_identical(optimizer.result(), expected));
}

TEST_CASE("a full disk gives an error, and leaves the last valid checkpoint") {
  const support::TemporaryDirectory directory;
  auto optimizer = make_deterministic_optimizer();
  optimizer.save(directory / "state");
  const std::string valid_bytes = directory.read_file("state");
  run_rounds(optimizer, 3);

  rlimit original_limit{};
  getrlimit(RLIMIT_FSIZE, &original_limit);
  const rlimit small_limit{100, original_limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  std::string error;
  setrlimit(RLIMIT_FSIZE, &small_limit);
  try {
    optimizer.save(directory / "state");
  } catch (const std::system_error& thrown) {
    error = thrown.what();
  }
  setrlimit(RLIMIT_FSIZE, &original_limit);
  std::signal(SIGXFSZ, handler);

  CHECK_THAT(error, ContainsSubstring("cannot write " + directory / "state"));
  CHECK(directory.read_file("state") == valid_bytes);
  CHECK_FALSE(std::filesystem::exists(directory / "state.0.part"));
}
