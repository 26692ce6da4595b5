#include <daho/detail/deterministic/curvature_probe.hpp>

#include "support/catch.hpp"
#include "support/vectors.hpp"

TEST_CASE("the probe finds each parameter's curvature, in any units and on a nonsmooth cost") {
  const double unit = GENERATE(1e-4, 1.0, 1e4);
  const Eigen::VectorXd curvatures = support::make_vector({1, 1e-10, 0}) / (unit * unit);
  const auto nonsmooth_cost = [&](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    gradient = curvatures.array() * (x.array() - unit);
    gradient[2] = support::sign(x[2]) / unit;
    return 0.0;
  };
  auto cost = daho::detail::erase_cost<Eigen::VectorXd>(nonsmooth_cost);
  const Eigen::ArrayXd estimates =
      daho::detail::CurvatureProbe<double>{cost, support::make_vector({0, 0, 0}), {}, 1}
          .estimate_curvature(6);
  for (int k = 0; k < 3; ++k) CHECK(estimates[k] == Approx(curvatures[k]));
}

TEST_CASE("equilibration separates the units of parameters that are coupled") {
  // In their units, the Hessian is I plus a matrix of ones, whose rows all have the same norm.
  const Eigen::VectorXd units = support::make_vector({1e-4, 1e3, 1, 1e-2, 1e4, 10});
  const auto coupled_cost = [&](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    const Eigen::ArrayXd error = x.array() / units.array() - 1;
    gradient = (error + error.sum()) / units.array();
    return 0.0;
  };
  auto cost = daho::detail::erase_cost<Eigen::VectorXd>(coupled_cost);
  const auto measure_spread = [&](int pass_count) {
    const Eigen::ArrayXd scaled =
        units.array().square() *
        daho::detail::CurvatureProbe<double>{cost, Eigen::VectorXd::Zero(6), {}, 1}
            .estimate_curvature(pass_count);
    return scaled.maxCoeff() / scaled.minCoeff();
  };
  CHECK(measure_spread(1) > 1e6);
  CHECK(measure_spread(6) < 10);
}
