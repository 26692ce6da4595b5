// How a checkpoint recognizes its start.

#include <cmath>
#include <daho/daho.hpp>

#include "support/catch.hpp"
#include "support/quadratic_costs.hpp"
#include "support/temporary_directory.hpp"

namespace {

// The start that a build with or without fused multiply-adds computes from the same draws.
Eigen::VectorXd draw_start(std::uint64_t key, bool is_fused) {
  daho::Random random(key);
  Eigen::VectorXd start(20);
  for (double& value : start) {
    value = is_fused ? std::fma(0.2, random.uniform(), -0.1) : random.uniform(-0.1, 0.1);
  }
  return start;
}

daho::Optimizer<Eigen::VectorXd> make_optimizer_from(const Eigen::VectorXd& start) {
  return {daho::Graph::path(2), [](int robot) { return support::make_quadratic_cost(robot, 20); },
          start};
}

}  // namespace

TEST_CASE("a checkpoint opens with a start that differs by rounding, but not with another") {
  const support::TemporaryDirectory directory;
  REQUIRE(draw_start(1, true) != draw_start(1, false));
  auto saved = make_optimizer_from(draw_start(1, true));
  saved.step();
  saved.save(directory / "state");

  auto loaded = make_optimizer_from(draw_start(1, false));
  loaded.load(directory / "state");
  CHECK(loaded.parameters(0) == saved.parameters(0));
  CHECK_THROWS_WITH(make_optimizer_from(draw_start(2, false)).load(directory / "state"),
                    ContainsSubstring("its start is not the same"));
}

TEST_CASE("a version 1 hash rejects a start only if rounding cannot explain the difference") {
  const auto is_accepted = [](const Eigen::VectorXd& stored, const Eigen::VectorXd& start) {
    return daho::detail::make_start_entry(start).is_equivalent(
        daho::detail::format_hash(daho::encode(stored)));
  };
  CHECK(is_accepted(draw_start(1, true), draw_start(1, false)));
  CHECK(is_accepted(Eigen::VectorXd::Ones(20), Eigen::VectorXd::Ones(20)));
  CHECK_FALSE(is_accepted(Eigen::VectorXd::Zero(20), Eigen::VectorXd::Ones(20)));
}
