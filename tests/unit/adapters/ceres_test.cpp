#include <daho/adapters/ceres.hpp>

#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/manifold.h>
#include <ceres/sized_cost_function.h>
#include <ceres/sphere_manifold.h>

#include <Eigen/Cholesky>
#include <array>
#include <cmath>
#include <daho/daho.hpp>

#include "support/catch.hpp"

namespace {

template <int Size>
struct DifferenceResidual {
  template <class T>
  bool operator()(const T* a, const T* b, T* residual) const {
    for (int i = 0; i < Size; ++i) residual[i] = a[i] - b[i];
    return *a < 1e3;
  }
};

template <int Size>
ceres::CostFunction* make_difference() {
  return new ceres::AutoDiffCostFunction<DifferenceResidual<Size>, Size, Size, Size>(
      new DifferenceResidual<Size>);
}

// (shared - local)² / 2 + (local - constant)² / 2, whose minimum over `local` is (shared -
// constant)² / 4.
struct ChainProblem {
  ChainProblem() {
    add_link(shared, local);
    add_link(local, constant);
    problem.SetParameterBlockConstant(&constant);
  }

  void add_link(double& a, double& b, ceres::LossFunction* loss = nullptr) {
    problem.AddResidualBlock(make_difference<1>(), loss, &a, &b);
  }

  double evaluate(double x) {
    return daho::CeresCost(problem, {&shared})(Eigen::VectorXd::Constant(1, x), gradient);
  }

  double shared = 0;
  double local = 0;
  double constant = 1;
  ceres::Problem problem;
  Eigen::VectorXd gradient{1};
};

// The residual a * [shared; local] - b.
struct LinearResidual : ceres::SizedCostFunction<8, 2, 4> {
  bool Evaluate(const double* const* blocks, double* residual, double** jacobians) const override {
    using Jacobian = Eigen::Matrix<double, 8, Eigen::Dynamic, Eigen::RowMajor>;
    Eigen::VectorXd x(6);
    x << Eigen::Vector2d(blocks[0]), Eigen::Vector4d(blocks[1]);
    Eigen::VectorXd::Map(residual, 8) = a * x - b;
    if (jacobians == nullptr) return true;
    if (jacobians[0] != nullptr) Jacobian::Map(jacobians[0], 8, 2) = a.leftCols(2);
    if (jacobians[1] != nullptr) Jacobian::Map(jacobians[1], 8, 4) = a.rightCols(4);
    return true;
  }

  Eigen::MatrixXd a{8, 6};
  Eigen::VectorXd b{8};
};

// Least squares with a private block in [-1, 1]^4, built from its optimality conditions: at
// `shared_optimum` the private minimum is `local_optimum`, with local[0] at its upper bound and
// local[1] at its lower bound, and the gradient by the shared block is `shared_gradient`.
struct BoundedProblem {
  static inline const Eigen::VectorXd shared_optimum = Eigen::Vector2d(0.7, -1.3);
  static inline const Eigen::Vector4d local_optimum{1, -1, 0.9, -0.2};

  void build(int seed, const Eigen::Vector2d& shared_gradient,
             ceres::LossFunction* loss = nullptr) {
    daho::Random random(seed);
    auto* function = new LinearResidual;
    auto& a = function->a;
    for (double& entry : a.reshaped()) entry = random.uniform(-1, 1);
    Eigen::VectorXd optimum(6);
    Eigen::VectorXd gradient(6);
    optimum << shared_optimum, local_optimum;
    gradient << shared_gradient, -random.uniform(), random.uniform(), 0, 0;
    function->b = a * (optimum - (a.transpose() * a).ldlt().solve(gradient));
    problem.AddResidualBlock(function, loss, shared.data(), local.data());
    for (int i = 0; i < 4; ++i) {
      problem.SetParameterLowerBound(local.data(), i, -1);
      problem.SetParameterUpperBound(local.data(), i, 1);
    }
  }

  Eigen::Vector2d shared = Eigen::Vector2d::Zero();
  Eigen::Vector4d local{-1, 0.5, 1, 0};
  ceres::Problem problem;
};

// The cost |point - unit|² / 2 with |unit| = 1, whose minimum is at unit = point / |point|.
struct SphereProblem {
  SphereProblem() {
    problem.AddResidualBlock(make_difference<3>(), nullptr, point.data(), unit.data());
    problem.SetManifold(unit.data(), new ceres::SphereManifold<3>);
  }

  Eigen::Vector3d point{3, 4, 12};
  Eigen::Vector3d unit{1, 0, 0};
  ceres::Problem problem;
  Eigen::VectorXd gradient{3};
};

}  // namespace

TEST_CASE_METHOD(ChainProblem, "CeresCost minimizes over the private blocks") {
  CHECK(evaluate(5) == Approx(4));
  CHECK(gradient[0] == Approx(2));
  CHECK(local == Approx(3));
  CHECK(constant == 1);
  CHECK_FALSE(problem.IsParameterBlockConstant(&shared));
}

TEST_CASE_METHOD(ChainProblem, "CeresCost applies a bound on a private block") {
  problem.SetParameterUpperBound(&local, 0, 2);
  CHECK(evaluate(5) == Approx(5));
  CHECK(gradient[0] == Approx(3));
}

TEST_CASE_METHOD(ChainProblem, "CeresCost applies robust losses") {
  add_link(shared, constant, new ceres::HuberLoss(1));
  CHECK(evaluate(5) == Approx(4 + 3.5));
  CHECK(gradient[0] == Approx(2 + 1));
}

TEST_CASE_METHOD(ChainProblem,
                 "CeresCost needs no private block, and no residual on a shared one") {
  double unobserved = 7;
  problem.AddParameterBlock(&unobserved, 1);
  daho::CeresCost cost(problem, {&local, &unobserved, &shared});
  CHECK(cost.parameters() == Eigen::Vector3d(0, 7, 0));
  gradient.resize(3);
  CHECK(cost(Eigen::Vector3d(2, 9, 5), gradient) == Approx(5));
  CHECK(gradient.isApprox(Eigen::Vector3d(-2, 0, 3)));
}

TEST_CASE_METHOD(ChainProblem, "CeresCost is NaN where Ceres fails, and recovers") {
  CHECK(std::isnan(evaluate(1e4)));
  CHECK(evaluate(5) == Approx(4));
}

TEST_CASE_METHOD(SphereProblem, "CeresCost's gradient is exact to rounding on a manifold") {
  daho::CeresCost cost(problem, {point.data()});
  const Eigen::VectorXd x = point / 10;
  const double value = cost(x, gradient);
  CHECK(value == Approx(0.045));
  CHECK(gradient.isApprox(x - x.normalized(), 1e-13));
  cost(-100 * x, gradient);
  CHECK(cost(x, gradient) == value);
}

TEST_CASE_METHOD(ChainProblem, "CeresCost rejects an unsupported shared block by its index") {
  const auto check_rejected = [&](double* block, const std::string& cause) {
    CHECK_THROWS_WITH(daho::CeresCost(problem, {&local, block}),
                      ContainsSubstring("shared block 1 is " + cause));
  };
  double unknown_block = 0;
  check_rejected(&unknown_block, "not in the problem");
  check_rejected(&local, "listed twice");
  check_rejected(&constant, "constant");
  problem.SetParameterLowerBound(&shared, 0, -1);
  check_rejected(&shared, "bounded");
  Eigen::Vector4d rotation(1, 0, 0, 0);
  problem.AddParameterBlock(rotation.data(), 4, new ceres::QuaternionManifold);
  check_rejected(rotation.data(), "on a manifold");
  CHECK_THROWS_WITH(daho::CeresCost(problem, {&local}).set_parameters(Eigen::Vector2d(1, 2)),
                    ContainsSubstring("size of the parameter vector is 2"));
}

TEST_CASE("CeresCost finds the exact minimum of a bounded private block") {
  const Eigen::Vector2d expected_gradient(0.3, -0.4);
  BoundedProblem bounded;
  bounded.build(GENERATE(range(0, 50)), expected_gradient);
  ceres::Solver::Options options = daho::CeresCost::local_options();
  SECTION("with the default options") {}
  SECTION("when Ceres stops at its iteration limit") { options.max_num_iterations = 0; }
  SECTION("on a subset manifold") {
    bounded.local[2] = BoundedProblem::local_optimum[2];
    bounded.problem.SetManifold(bounded.local.data(), new ceres::SubsetManifold(4, {2}));
  }
  daho::CeresCost cost(bounded.problem, {bounded.shared.data()}, options);
  Eigen::VectorXd gradient(2);
  REQUIRE(std::isfinite(cost(BoundedProblem::shared_optimum, gradient)));
  CHECK((bounded.local - BoundedProblem::local_optimum).norm() < 1e-12);
  CHECK((gradient - expected_gradient).norm() < 1e-12);
}

TEST_CASE("CeresCost finds the exact bounded minimum under a robust loss") {
  BoundedProblem bounded;  // A loss on the only residual block does not move the minimum.
  bounded.build(GENERATE(range(0, 20)), {0.3, -0.4}, new ceres::CauchyLoss(0.1));
  daho::CeresCost cost(bounded.problem, {bounded.shared.data()});
  REQUIRE(cost.set_parameters(BoundedProblem::shared_optimum));
  CHECK((bounded.local - BoundedProblem::local_optimum).norm() < 1e-12);
}

TEST_CASE("a team with bounded private blocks reaches the optimum") {
  const int seed = GENERATE(range(0, 5));
  std::array<BoundedProblem, 3> robots;
  for (int i = 0; i < 3; ++i) robots[i].build(3 * seed + i, (i - 1) * Eigen::Vector2d(0.5, 0.2));
  const auto cost_of = [&](int i) {
    return daho::CeresCost(robots[i].problem, {robots[i].shared.data()});
  };
  const auto result = daho::solve(daho::Graph::ring(3), cost_of, cost_of(0).parameters());
  CHECK(result.status == daho::Status::converged);
  CHECK(result.mean.isApprox(BoundedProblem::shared_optimum, 1e-7));
}

TEST_CASE_METHOD(SphereProblem, "CeresCost is exact where Gauss-Newton steps overshoot") {
  ceres::Solver::Options options = daho::CeresCost::local_options();
  options.max_num_iterations = GENERATE(1, 200);
  const Eigen::VectorXd x = point;  // The curvature is |x| = 13 times the Gauss-Newton Hessian.
  CHECK(daho::CeresCost(problem, {point.data()}, options)(x, gradient) == Approx(72));
  CHECK(gradient.isApprox(x - x.normalized(), 1e-13));
}

TEST_CASE_METHOD(SphereProblem, "CeresCost rejects an active bound on a curved coordinate") {
  problem.SetParameterUpperBound(unit.data(), 2, 0.5);
  daho::CeresCost cost(problem, {point.data()});
  CHECK(cost(Eigen::Vector3d(1.2, 0.9, 0), gradient) == Approx(0.125));
  CHECK_THROWS_WITH(cost(Eigen::Vector3d(0.3, 0.4, 1.2), gradient),
                    ContainsSubstring("bound on a curved coordinate"));
}

TEST_CASE_METHOD(SphereProblem, "a refinement that reaches its iteration limit reports failure") {
  daho::detail::CeresBlocks blocks(problem, {unit.data()});
  CHECK_FALSE(daho::detail::CeresRefinement(blocks, {.max_cost_iterations = 2}).refine_solution());
  CHECK(daho::detail::CeresRefinement(blocks, {}).refine_solution());
  CHECK(unit.isApprox(point.normalized(), 1e-12));
}

TEST_CASE_METHOD(ChainProblem,
                 "CeresCost is exact where a robust loss makes Gauss-Newton steps short") {
  // Each pair of outliers adds a constant to the cost, but 1.5 to the Gauss-Newton Hessian.
  std::array outliers{3 - 20.0, 3 + 20.0};
  for (double& outlier : outliers) {
    for (int i = 0; i < 50; ++i) add_link(local, outlier, new ceres::HuberLoss(15));
    problem.SetParameterBlockConstant(&outlier);
  }
  evaluate(5);
  CHECK_THAT(local, WithinAbs(3, 1e-11));
  CHECK_THAT(gradient[0], WithinAbs(2, 1e-11));
}
