// The code that docs/deploying.md shows.

#include <daho/daho.hpp>
#include <filesystem>
#include <string>

#include "support/catch.hpp"
#include "support/problems.hpp"
#include "support/results.hpp"
#include "support/temporary_directory.hpp"

TEST_CASE("a run on a faulty network is resumed as the manual shows") {
  const support::Problem problem = support::make_diagonal_problem(4);
  const support::TemporaryDirectory directory;
  const std::string path = directory / "state";
  daho::Options options;
  options.seed = 7;
  options.network = {.loss = 0.3, .delay = 5};
  options.network.outages = {{.robot = 2, .from = 40, .until = 90}};

  for (const int rounds : {50, 100}) {
    options.max_rounds = rounds;
    daho::Optimizer optimizer(daho::Graph::ring(4), problem, problem.get_start(), options);
    if (std::filesystem::exists(path)) optimizer.load(path);
    while (optimizer.step()) {
      if (optimizer.progress().round % 20 == 0) optimizer.save(path);
    }
    daho::Optimizer uninterrupted(daho::Graph::ring(4), problem, problem.get_start(), options);
    while (uninterrupted.step()) continue;
    CHECK(support::are_identical(optimizer.result(), uninterrupted.result()));
  }
}
