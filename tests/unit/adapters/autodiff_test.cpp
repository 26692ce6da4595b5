#include <daho/adapters/autodiff.hpp>
// The adapter comes first, to show that it needs no other header.
#include <algorithm>
#include <daho/core/cost.hpp>
#include <functional>
#include <numbers>

#include "support/catch.hpp"

namespace {

struct SinePlusQuadratic {
  template <class T>
  T operator()(const Eigen::VectorX<T>& x) const {
    using std::sin;
    return sin(x.sum()) + x.squaredNorm();
  }
};

struct SampledLine {
  static double sample(std::uint64_t key) { return static_cast<double>(key); }
  static double weight() { return 3; }

  template <class T>
  T operator()(const Eigen::Vector2<T>& x, double input) const {
    return x[0] * input + x[1];
  }
};

// Has every optional member of a cost.
struct StatefulLine : SampledLine {
  void begin_round(int round, const Eigen::Vector2d& /*x*/) { last_round = round; }
  void visit(auto& archive) { archive(last_round); }

  int last_round = 0;
};

}  // namespace

TEMPLATE_TEST_CASE("AutoDiff gives the gradient at sizes around its chunk size", "", float,
                   double) {
  using Vector = Eigen::VectorX<TestType>;
  const int size = GENERATE(1, 7, 8, 9, 17);
  const Vector x = Vector::LinSpaced(size, -1, 2);
  Vector gradient(size);
  CHECK(daho::AutoDiff(SinePlusQuadratic{})(x, gradient) == Approx(SinePlusQuadratic{}(x)));
  const Vector expected = 2 * x.array() + std::cos(x.sum());
  CHECK(gradient.isApprox(expected));
}

TEST_CASE("AutoDiff takes products with plain matrices") {
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(30, 20);
  const Eigen::VectorXd x = Eigen::VectorXd::Random(20);
  Eigen::VectorXd gradient(20);
  daho::AutoDiff([&]<class T>(const Eigen::VectorX<T>& y) -> T {
    return (a.cast<T>() * y).squaredNorm();
  })(x, gradient);
  CHECK(gradient.isApprox(2 * a.transpose() * a * x));
}

TEST_CASE("AutoDiff keeps a cost's batches and weight") {
  daho::AutoDiff cost(SampledLine{});
  STATIC_REQUIRE(daho::SampledCostOf<decltype(cost), Eigen::Vector2d>);
  STATIC_REQUIRE_FALSE(daho::DeterministicCostOf<decltype(cost), Eigen::Vector2d>);
  Eigen::Vector2d gradient;
  CHECK(cost(Eigen::Vector2d(2, 1), gradient, cost.sample(5)) == 11);
  CHECK(gradient == Eigen::Vector2d(5, 1));
  CHECK(cost.weight() == 3);
}

TEST_CASE("AutoDiff forwards every optional member of a value or a reference") {
  const auto check_members = [](auto model) {
    daho::Cost<double> cost = daho::detail::erase_cost<Eigen::Vector2d>(daho::AutoDiff(model));
    CHECK(cost.sampled());
    CHECK(cost.weight() == 3);
    cost.begin_round(7, Eigen::Vector2d::Zero());
    daho::Bytes bytes;
    daho::Archive::writer(bytes)(cost);
    CHECK(std::ranges::ends_with(bytes, daho::encode(7)));
  };
  StatefulLine model;
  check_members(model);
  CHECK(model.last_round == 0);
  check_members(std::ref(model));
  CHECK(model.last_round == 7);
}

TEST_CASE("AutoDiff works with const models and as a const cost") {
  const SampledLine model;
  const auto check_cost = [](const auto& cost) {
    Eigen::Vector2d gradient;
    CHECK(cost(Eigen::Vector2d(2, 1), gradient, 5.0) == 11);
    CHECK(gradient == Eigen::Vector2d(5, 1));
    CHECK(daho::detail::erase_cost<Eigen::Vector2d>(std::cref(cost)).weight() == 3);
  };
  check_cost(daho::AutoDiff(model));
  check_cost(daho::AutoDiff(std::cref(model)));
}

TEST_CASE("the documented replacements for the functions that Eigen lacks are exact") {
  const auto check_function = [](auto function, double value, double by_a, double by_b) {
    Eigen::Vector2d gradient;
    const daho::AutoDiff cost(
        [&]<class T>(const Eigen::Vector2<T>& x) -> T { return function(x[0], x[1]); });
    CHECK(cost(Eigen::Vector2d(3, 4), gradient) == Approx(value));
    CHECK(gradient.isApprox(Eigen::Vector2d(by_a, by_b)));
  };
  check_function([]<class T>(T a, T) -> T { return atan2(a, T(1)); }, std::atan(3), 0.1, 0);
  check_function([]<class T>(T a, T b) -> T { return exp(b * log(a)); }, 81, 108, 81 * std::log(3));
  check_function([]<class T>(T, T b) -> T { return exp(b * std::log(2.0)); }, 16, 0,
                 16 * std::numbers::ln2);
  check_function([]<class T>(T a, T b) -> T { return sqrt(a * a + b * b); }, 5, 0.6, 0.8);
  check_function([]<class T>(T a, T) -> T { return log(1 + a); }, std::log(4), 0.25, 0);
  check_function([]<class T>(T a, T) -> T { return abs(-a); }, 3, 1, 0);
}
