// Statuses and reports describe the parameters that are returned.

#include <daho/daho.hpp>
#include <functional>
#include <vector>

#include "support/catch.hpp"
#include "support/quadratic_costs.hpp"
#include "unit/three_robots.hpp"

TEST_CASE("Averaged reports converged only at the optimum, also after a cost has changed") {
  std::vector costs{support::make_quadratic_cost(0), support::make_quadratic_cost(1),
                    support::make_quadratic_cost(2)};
  daho::Optimizer optimizer(
      three_robots::graph, [&](int i) { return std::cref(costs[i]); }, Eigen::VectorXd::Zero(3), {},
      daho::Averaged<daho::Daho>{});
  for (int round = 0; round < 2000; ++round) optimizer.step();
  costs[2] = support::make_quadratic_cost(8);
  optimizer.cost_changed(2);
  while (optimizer.step()) continue;
  CHECK(optimizer.status() == daho::Status::converged);
  CHECK(support::compute_max_error(optimizer.result().parameters,
                                   support::make_quadratic_cost(3).center) < 1e-8);
}

TEMPLATE_TEST_CASE("a baseline's report says that it has no stopping rule", "", daho::Dinno,
                   daho::Dsgd, daho::Dsgt, daho::Nids, daho::Dlbfgs, daho::Admm, daho::PaperDaho,
                   daho::DlasRFtc, daho::DlasRFtcAsPublished, daho::Averaged<daho::Dsgt>) {
  CHECK_THAT(
      three_robots::run_until_round(3, three_robots::make_optimizer(TestType{}, {.max_rounds = 3}))
          .report(),
      ContainsSubstring("no stopping rule") && !ContainsSubstring("kinks") &&
          !ContainsSubstring("Lost or late"));
}

TEST_CASE("DSGT's report names only the faults that bias its answer") {
  const auto check_report = [](const daho::Network& network, bool is_biased) {
    const auto result = three_robots::run_until_round(
        1000, three_robots::make_optimizer(daho::Dsgt{.step_size = 0.05},
                                           {.max_rounds = 1000, .network = network}));
    CHECK((support::compute_max_error(result.parameters,
                                      three_robots::make_problem().compute_optimum()) > 1e-6) ==
          is_biased);
    CHECK(result.is_biased_by_loss == is_biased);
    CHECK(result.report().contains("Lost or late messages") == is_biased);
  };
  check_report({.loss = 0.3}, true);
  check_report({.delay = 2}, true);
  check_report({.slow = {{0, 3}, {1, 2}}}, true);
  check_report({.outages = {{0, 5, 20}}}, true);
  check_report({.duplicates = 0.5}, false);
  check_report({.partitions = {{{0}, 5, 20}}}, false);
  check_report({.outages = {{0, 5000, 5020}}}, false);
}

TEST_CASE("the report names lost messages for each method that they bias, and absent robots") {
  const auto get_report = [](const auto& method, const daho::Network& network) {
    return three_robots::run_until_round(
               20, three_robots::make_optimizer(method, {.max_rounds = 20, .network = network}))
        .report();
  };
  const auto names_loss = ContainsSubstring("Lost or late messages");
  CHECK_THAT(get_report(daho::Dinno{}, {.loss = 0.3}), names_loss);
  CHECK_THAT(get_report(daho::Dsgd{}, {.loss = 0.3}), names_loss);
  CHECK_THAT(get_report(daho::Dlbfgs{}, {.loss = 0.3}), names_loss);
  CHECK_THAT(get_report(daho::Averaged<daho::Dsgt>{}, {.loss = 0.3}), names_loss);
  CHECK_THAT(get_report(daho::Admm{}, {.loss = 0.3}), !names_loss);
  CHECK_THAT(get_report(daho::Admm{}, {.outages = {{0, 5}}}),
             ContainsSubstring("not the whole team's"));
}
