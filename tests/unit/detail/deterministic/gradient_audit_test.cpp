#include <daho/detail/deterministic/gradient_audit.hpp>
#include <functional>
#include <vector>

#include "support/catch.hpp"
#include "support/vectors.hpp"

TEST_CASE("nonsmoothness, rounding and noise cause no mismatch for a correct gradient") {
  using Eigen::VectorXd;
  const std::vector<std::function<double(const VectorXd&, VectorXd&)>> costs{
      [](const VectorXd& x, VectorXd& gradient) {
        gradient = x.unaryExpr(&support::sign);
        gradient[0] *= -1;
        return x.lpNorm<1>() - 2 * std::abs(x[0]);
      },
      [](const VectorXd& x, VectorXd& gradient) {  // Short steps change only one of its terms.
        const Eigen::VectorXf residual = x.cast<float>().array() - 2;
        gradient = 2 * (residual.cast<double>() + x);
        return residual.squaredNorm() + x.squaredNorm();
      },
      [](const VectorXd& x, VectorXd& gradient) {
        gradient = 2 * x.array() + 1;
        return (x.squaredNorm() + 1e9) - 1e9 + x.sum();
      },
      [](const VectorXd& x, VectorXd& gradient) {
        gradient = 1e3 * (1e3 * x.array()).cos();
        return (1e3 * x.array()).sin().sum();
      }};
  for (std::uint64_t key = 0; key < 800; ++key) {
    CAPTURE(key);
    daho::Random random(key);
    VectorXd x(3);
    for (double& entry : x) entry = random.below(3) * random.normal();
    auto cost = daho::detail::erase_cost<VectorXd>(costs[key % costs.size()]);
    REQUIRE_FALSE(daho::detail::detect_gradient_mismatch(cost, x, key, {}));
  }
}
