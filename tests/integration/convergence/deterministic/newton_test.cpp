// The guarantees of the team's Newton method.

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness.hpp"
#include "support/in_memory_team.hpp"
#include "support/random_problems.hpp"

namespace deterministic::newton {

using support::Problem;

daho::Optimizer<VectorXd> make_default_optimizer(const Graph& graph, const Problem& problem,
                                                 const VectorXd& start,
                                                 const daho::Options& options = {}) {
  return {graph, [&](int robot) { return problem.costs[robot]; }, start, options};
}

daho::Result<VectorXd> solve_by_default(const Graph& graph, const Problem& problem,
                                        const VectorXd& start, const daho::Options& options = {}) {
  auto optimizer = make_default_optimizer(graph, problem, start, options);
  while (optimizer.step()) continue;
  return optimizer.result();
}

// Robot i has rows i, i + robot_count, ... of the residuals, each with its row of the Jacobian.
Problem make_least_squares(int robot_count, int dimension, int row_count, const auto& residual) {
  Problem problem{"least squares", dimension};
  for (int robot = 0; robot < robot_count; ++robot) {
    problem.costs.emplace_back([=](const VectorXd& x, VectorXd& gradient) {
      double value = 0;
      for (int row = robot; row < row_count; row += robot_count) {
        VectorXd jacobian = VectorXd::Zero(dimension);
        const double error = residual(row, x, jacobian);
        value += error * error / 2;
        gradient += error * jacobian;
      }
      return value;
    });
  }
  return problem;
}

TEST_CASE("a linear map and a shift of the parameters at most double the rounds") {
  for (int seed = 1; seed <= 6; ++seed) {
    for (const Problem& problem : support::draw_tuning_problems(8, seed)) {
      CAPTURE(seed, problem.name);
      // x = map (y - shift), where the map has units of 1e-3 to 1e3 and a condition number of 1e3.
      daho::Random random(seed);
      const int size = problem.dimension;
      Eigen::MatrixXd map = support::draw_rotation(size, random);
      for (int k = 0; k < size; ++k) map.col(k) *= std::pow(10, random.uniform(-1.5, 1.5));
      map = map.lazyProduct(support::draw_rotation(size, random)).eval();
      VectorXd shift(size);
      for (int k = 0; k < size; ++k) {
        const double unit = std::pow(10, random.uniform(-3, 3));
        map.col(k) /= unit;
        shift[k] = 100 * unit * random.normal();
      }
      Problem mapped{problem.name, size};
      for (const auto& cost : problem.costs) {
        mapped.costs.emplace_back([&, cost](const VectorXd& y, VectorXd& gradient) {
          VectorXd inner = VectorXd::Zero(size);
          const double value = cost(map * (y - shift), inner);
          gradient = map.transpose() * inner;
          return value;
        });
      }
      const Graph graph = draw_graph(8, random);
      const auto plain = solve_by_default(graph, problem, VectorXd::Zero(size));
      const auto result = solve_by_default(graph, mapped, shift);
      CHECK(result.status == Status::converged);
      CHECK((map * (result.mean - shift)).isApprox(problem.compute_optimum(), 1e-4));
      CHECK(result.rounds <= 2 * plain.rounds);
      CHECK(plain.rounds <= 2 * result.rounds);
    }
  }
}

TEST_CASE("polynomials in a raw variable converge, however correlated their terms") {
  // The first is Wampler's quintic. The others are a line in map coordinates, and a trend in years.
  const auto [degree, first, step] =
      GENERATE(table<int, double, double>({{5, 0, 1}, {1, 5e6, 500}, {2, 1990, 1}}));
  VectorXd optimum = VectorXd::Ones(degree + 1);
  for (int k = 1; first > 0 && k <= degree; ++k) optimum[k] = optimum[k - 1] / -1024;
  const auto residual = [=, t0 = first, dt = step](int row, const VectorXd& x, VectorXd& powers) {
    for (int k = 0; k < x.size(); ++k) powers[k] = std::pow(t0 + dt * row, k);
    return powers.dot(x) - powers.dot(optimum);
  };
  const Problem problem = make_least_squares(4, degree + 1, 21, residual);
  const auto result = solve_by_default(Graph::ring(4), problem, VectorXd::Zero(degree + 1));
  INFO(result.report());
  CHECK(result.status == Status::converged);
  CHECK((result.mean.array() / optimum.array() - 1).abs().maxCoeff() < 3e-8);
  CHECK(result.rounds < 60);
}

TEST_CASE("regressions of Longley's and Wampler's kind converge despite large residuals") {
  // The data are integers, and each row appears twice with opposite residuals. So the planted
  // coefficients are the exact optimum.
  const bool is_longley = GENERATE(true, false);
  const std::uint64_t seed = GENERATE(1, 2, 3);
  daho::Random random(seed);
  Eigen::MatrixXd rows(is_longley ? 7 : 6, is_longley ? 16 : 21);
  for (int t = 0; t < rows.cols(); ++t) {
    // Economic series that all follow the year, or the powers of t.
    const auto draw_series = [&](int first, int slope, int spread) {
      return first + slope * t + random.below(spread);
    };
    for (int k = 0; k < rows.rows(); ++k) rows(k, t) = std::pow(t, k);
    if (!is_longley) continue;
    rows.col(t) << 1, draw_series(80, 2, 4), draw_series(230'000, 21'000, 15'000),
        draw_series(2000, 130, 1500), draw_series(1500, 60, 1500), draw_series(107'000, 1450, 1000),
        1947 + t;
  }
  const VectorXd optimum = is_longley
                               ? make_vector({-3.5e6, 15, -1.0 / 32, -2, -1, -1.0 / 16, 1800})
                               : VectorXd::Ones(6);
  VectorXd residuals(rows.cols());
  for (double& residual : residuals) residual = random.below(is_longley ? 500 : 5000);
  const auto residual = [&](int row, const VectorXd& x, VectorXd& features) {
    features = rows.col(row / 2);
    return features.dot(x) - (features.dot(optimum) + (row % 2 == 0 ? 1 : -1) * residuals[row / 2]);
  };
  const auto size = static_cast<int>(rows.rows());
  const Problem problem = make_least_squares(4, size, 2 * static_cast<int>(rows.cols()), residual);
  const auto result = solve_by_default(Graph::ring(4), problem, VectorXd::Zero(size));
  INFO(is_longley << ' ' << seed << ' ' << result.report());
  CHECK(result.status == Status::converged);
  CHECK((result.mean.array() / optimum.array() - 1).abs().maxCoeff() < 3e-8);
  CHECK(result.rounds < 60);
}

TEST_CASE("functions of More, Garbow and Hillstrom reach their minima") {
  using Residual = std::function<double(int, const VectorXd&, VectorXd&)>;
  const auto check_solves = [](int row_count, const VectorXd& start, const VectorXd& optimum,
                               const Residual& residual) {
    const Problem problem =
        make_least_squares(3, static_cast<int>(start.size()), row_count, residual);
    const auto result = solve_by_default(Graph::path(3), problem, start);
    INFO(start.transpose() << '\n' << result.report());
    CHECK(result.status == Status::converged);
    CHECK(((result.mean - optimum).array().abs() <= 3e-8 * optimum.array().abs() + 1e-12).all());
  };
  check_solves(2, make_vector({-1.2, 1}), make_vector({1, 1}), [](int row, const auto& x, auto& j) {
    j = row == 0 ? make_vector({-20 * x[0], 10}) : make_vector({-1, 0});  // Rosenbrock.
    return row == 0 ? 10 * (x[1] - x[0] * x[0]) : 1 - x[0];
  });
  check_solves(
      3, make_vector({1, 1}), make_vector({1e6, 2e-6}), [](int row, const auto& x, auto& j) {
        j = row < 2 ? VectorXd(VectorXd::Unit(2, row)) : make_vector({x[1], x[0]});  // Brown.
        return std::array{x[0] - 1e6, x[1] - 2e-6, x[0] * x[1] - 2}[row];
      });
  check_solves(3, make_vector({1, 1}), make_vector({3, 0.5}), [](int row, const auto& x, auto& j) {
    const double power = std::pow(x[1], row + 1);  // Beale.
    j = make_vector({power - 1, x[0] * (row + 1) * std::pow(x[1], row)});
    return std::array{1.5, 2.25, 2.625}[row] - x[0] * (1 - power);
  });
  check_solves(
      10, make_vector({0, 10, 20}), make_vector({1, 10, 1}), [](int row, const auto& x, auto& j) {
        const double t = (row + 1) / 10.0;  // Box.
        j = make_vector(
            {-t * std::exp(-t * x[0]), t * std::exp(-t * x[1]), std::exp(-10 * t) - std::exp(-t)});
        return std::exp(-t * x[0]) - std::exp(-t * x[1]) + x[2] * j[2];
      });
}

TEST_CASE("a stiff penalty on a box converges in few cycles") {
  // The optimum is planted: each parameter is inside the box, or beyond it by slope / weight.
  const double weight = GENERATE(1e3, 1e6);
  constexpr int size = 24;
  daho::Random random(1);
  VectorXd optimum(size);
  VectorXd penalty_slope = VectorXd::Zero(size);
  for (int k = 0; k < size; ++k) {
    if (k % 3 > 0) penalty_slope[k] = (k % 3 == 1 ? 1 : -1) * random.uniform(5, 50);
    optimum[k] =
        k % 3 > 0 ? sign(penalty_slope[k]) + penalty_slope[k] / weight : random.uniform(-1, 1);
  }
  Problem problem{"soft bounds", size};
  for (int robot = 0; robot < 4; ++robot) {
    const Eigen::MatrixXd a = support::draw_normal_matrix(size / 2, size, random);
    problem.costs.emplace_back([=](const VectorXd& x, VectorXd& gradient) {
      const VectorXd error = a * (x - optimum);
      const VectorXd excess = x - x.cwiseMax(-1).cwiseMin(1);
      gradient = a.transpose() * error + weight * excess - penalty_slope;
      return (error.squaredNorm() + weight * excess.squaredNorm()) / 2 - penalty_slope.dot(x);
    });
  }
  const auto result = solve_by_default(Graph::ring(4), problem, VectorXd::Zero(size));
  check_converged(result, optimum);
  CHECK(result.rounds < 300);
}

TEST_CASE("a free rotation is stationary, and the result gives the team's cost and gradient") {
  // Each robot measures the distance from the origin, so every point at the mean distance is
  // optimal.
  const auto residual = [](int row, const VectorXd& x, VectorXd& jacobian) {
    jacobian = x.normalized();
    return x.norm() - (2 + row);
  };
  const Problem problem = make_least_squares(3, 2, 3, residual);
  const auto result = solve_by_default(Graph::path(3), problem, make_vector({1, 0.3}));
  INFO(result.report());
  CHECK(result.status == Status::stationary);
  CHECK(result.mean.norm() == Approx(3).epsilon(1e-8));
  CHECK(result.team_cost.value_or(0) == Approx(1).epsilon(1e-12));
  CHECK(result.gradient_norm.value_or(1) < 1e-7);
  CHECK_THAT(result.report(), ContainsSubstring("team cost 1, gradient norm"));
}

TEST_CASE("a start on a plane of symmetry leaves the saddle in it") {
  const std::array<Eigen::Vector3d, 3> anchors{{{1, 1, 0}, {1, -1, 0}, {-1, -1, 0}}};
  const auto squared_range = [&](int row, const VectorXd& x, VectorXd& jacobian) {
    jacobian = 2 * (x - anchors[row]);
    return (x - anchors[row]).squaredNorm() - 3;
  };
  const auto result = solve_by_default(Graph::path(3), make_least_squares(3, 3, 3, squared_range),
                                       make_vector({0.3, -0.3, 0}));
  CHECK(result.status == Status::converged);
  CHECK((result.mean.cwiseAbs() - make_vector({0, 0, 1})).norm() < 1e-8);
}

TEST_CASE("no message exceeds the documented size") {
  const int dimension = GENERATE(1, 3, 12, 40);
  const bool has_kinks = GENERATE(false, true);
  daho::Random random(dimension);
  // Nearly parallel rows make the requests hold a whole basis, and kinks add ADMM's fields.
  const Eigen::MatrixXd rows =
      1 + 1e-4 * support::draw_normal_matrix(dimension, 3 * dimension, random).array();
  const auto cost_of = [&](int robot) {
    return [&, robot](const VectorXd& x, VectorXd& gradient) {
      double value = 0;
      for (int row = robot; row < rows.cols(); row += 3) {
        const double error = rows.col(row).dot(x) - row;
        gradient += (has_kinks ? sign(error) : error) * rows.col(row);
        value += has_kinks ? std::abs(error) : error * error / 2;
      }
      return value;
    };
  };
  support::InMemoryTeam<VectorXd> team(Graph::path(3), cost_of, VectorXd::Zero(dimension),
                                       {.max_rounds = 400});
  team.loss = 0.2;  // A retransmitted request then shares its message with a sum.
  std::size_t max_size = 0;
  team.is_cut = [&](int from, int to) {
    max_size = std::max(max_size, team.robots[from].message_for(to).size());
    return false;
  };
  team.run();
  CAPTURE(dimension, has_kinks);
  CHECK(std::cmp_greater(max_size, 4 * dimension * dimension));
  CHECK(std::cmp_less(max_size, 12 * dimension * dimension + 100 * dimension + 3000));
}

}  // namespace deterministic::newton
