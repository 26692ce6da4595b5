#include <daho/detail/deterministic/local_perturbation_test.hpp>
#include <daho/detail/deterministic/perturbation_test.hpp>

#include "support/catch.hpp"
#include "support/vectors.hpp"

namespace {

using daho::detail::ConvergenceMetrics;
using daho::detail::PerturbationTest;
using Stage = PerturbationTest::Stage;

daho::detail::PerturbationTestSettings make_settings(double tolerance = 1e-8) {
  return {{}, tolerance};
}

}  // namespace

TEST_CASE("the perturbation test needs small residuals, then two returns, and can be invalidated") {
  PerturbationTest test;
  const auto update_stage = [&](const ConvergenceMetrics& metrics) {
    test.update(metrics, 3, make_settings());
    return test.get_stage();
  };
  CHECK(update_stage({.max_residual = 10}) == Stage::solving);
  CHECK(update_stage({.max_residual = 0.1}) == Stage::perturbed);
  CHECK(test.starts_attempt());
  CHECK(update_stage({.max_residual = 0.5, .distance = 20}) == Stage::perturbed);
  CHECK_FALSE(test.starts_trial());
  CHECK(update_stage({.max_residual = 0.1, .distance = 0.1}) == Stage::perturbed);
  CHECK((test.starts_trial() && !test.starts_attempt()));
  CHECK(update_stage({.max_residual = 0.1, .distance = 0.1}) == Stage::passed);
  CHECK(update_stage({.is_invalidated = true}) == Stage::solving);
}

TEST_CASE("smaller perturbations and a failed attempt each require more returns") {
  const auto [tolerance, return_count] =
      GENERATE(table<double, int>({{1e-8, 2}, {1e-3, 3}, {1e-2, 4}}));
  const int failure_count = GENERATE(0, 1);
  PerturbationTest test;
  // Small residuals far from the reference point are a failure.
  for (int attempt = 0; attempt <= failure_count; ++attempt)
    test.update({.distance = 20}, 3, make_settings(tolerance));
  for (int k = 0; k < return_count + failure_count; ++k) {
    CHECK(test.is_perturbed());
    test.update({}, 3, make_settings(tolerance));
  }
  CHECK(test.get_stage() == Stage::passed);
}

TEST_CASE("a team whose large duals mask its error resets them once, and then stalls") {
  PerturbationTest test;
  int reset_count = 0;
  for (int cycle = 0; cycle < 10; ++cycle) {
    test.update({.has_large_duals = true}, 3, make_settings());
    reset_count += test.resets_duals() ? 1 : 0;
  }
  CHECK(reset_count == 1);
  CHECK(test.get_stage() == Stage::stalled);
}

TEST_CASE("at a zero gradient, the distance is ignored only if the reference point had one too") {
  const Eigen::VectorXd reference_gradient = support::make_vector({GENERATE(0.0, 1.0)});
  daho::detail::LocalPerturbationTest<double> local(support::make_vector({5}), make_settings(), {});
  local.record_start(reference_gradient, Eigen::ArrayXd::Ones(1));
  Eigen::ArrayXXd state = Eigen::ArrayXXd::Constant(1, 1, 5);
  local.record_step(support::make_vector({5}), support::make_vector({5}), reference_gradient);
  local.set_reference(state, reference_gradient, Eigen::ArrayXd::Ones(1), true);
  PerturbationTest test;
  test.update({}, 0, make_settings());
  REQUIRE(local.apply_test(test, 1, state));
  CHECK(std::abs(state(0, 0) - 5) > 1e-6);
  const auto metrics = local.update_metrics(support::make_vector({5}), state.setConstant(2),
                                            support::make_vector({0}));
  CHECK((metrics.distance > 1) == (reference_gradient[0] > 0));
  CHECK(local.select_answer(support::make_vector({2}))[0] == 5);
}

TEST_CASE("a team that never returns to the reference point stalls") {
  PerturbationTest test;
  for (int cycle = 0; cycle < 10; ++cycle) test.update({.distance = 100}, 3, make_settings());
  CHECK(test.get_stage() == Stage::stalled);
}
