#include <daho/daho.hpp>
#include <limits>

#include "new_method/extra.hpp"
#include "support/catch.hpp"
#include "support/problems.hpp"
#include "support/quadratic_costs.hpp"
#include "support/results.hpp"
#include "support/temporary_directory.hpp"
#include "unit/three_robots.hpp"

using three_robots::TeamMatrix;

TEST_CASE("DiNNO follows Eq. 6 and 9, and its schedules") {
  auto optimizer = three_robots::make_optimizer(daho::Dinno{0.5, 2, 0.4, 0.1, 2, 3});
  TeamMatrix x = three_robots::zero;
  TeamMatrix dual = three_robots::zero;
  for (const auto& [rho, rate] : {std::pair(0.5, 0.4), {1, 0.2}, {2, 0.1}, {2, 0.1}}) {
    dual += rho * x * three_robots::laplacian;
    x = three_robots::solve_dadmm_subproblem(x, dual, rho, rate, 3);
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
  }
}

TEST_CASE("DSGD follows Eq. 19") {
  auto optimizer = three_robots::make_optimizer(daho::Dsgd{.step_size = 0.2, .decay = 0.5});
  TeamMatrix x = three_robots::zero;
  for (const double alpha : {0.2, 0.18, 0.1638}) {
    x = (x * three_robots::metropolis - alpha * three_robots::compute_gradients(x)).eval();
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
  }
}

TEST_CASE("DSGT follows Eq. 20 and 21") {
  auto optimizer = three_robots::make_optimizer(daho::Dsgt{.step_size = 0.1});
  TeamMatrix x = three_robots::zero;
  TeamMatrix y = three_robots::compute_gradients(x);
  for (int round = 0; round < 4; ++round) {
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
    const TeamMatrix next = (x - 0.1 * y) * three_robots::metropolis;
    y = (y * three_robots::metropolis + three_robots::compute_gradients(next) -
         three_robots::compute_gradients(x))
            .eval();
    x = next;
  }
}

namespace {

// Adam as in Kingma and Ba's Algorithm 1, for each robot.
struct TeamAdam {
  TeamMatrix first_moment = three_robots::zero;
  TeamMatrix second_moment = three_robots::zero;
  int step_count = 0;

  TeamMatrix compute_direction(const TeamMatrix& gradients) {
    ++step_count;
    first_moment = 0.9 * first_moment + 0.1 * gradients;
    second_moment = 0.999 * second_moment + 0.001 * gradients.cwiseAbs2();
    return first_moment.array() / (1 - std::pow(0.9, step_count)) /
           ((second_moment.array() / (1 - std::pow(0.999, step_count))).sqrt() + 1e-8);
  }
};

}  // namespace

TEST_CASE("local Adam takes its steps at the scheduled rate, and then mixes") {
  auto optimizer = three_robots::make_optimizer(
      daho::LocalAdam{.schedule = {.rate = 0.2, .warmup_rounds = 2, .half_life = 1}, .steps = 2});
  TeamMatrix x = three_robots::zero;
  TeamAdam adam;
  for (const double rate : {0.1, 0.1, 0.05, 0.025}) {
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
    for (int k = 0; k < 2; ++k)
      x -= rate * adam.compute_direction(three_robots::compute_gradients(x));
    x = (x * three_robots::metropolis).eval();
  }
}

TEST_CASE("tracking Adam steps along the tracked gradient") {
  auto optimizer = three_robots::make_optimizer(
      daho::TrackingAdam{.schedule = {.rate = 0.1, .warmup_rounds = 1, .half_life = 1e300}});
  TeamMatrix x = three_robots::zero;
  TeamMatrix y = three_robots::compute_gradients(x);
  TeamAdam adam;
  for (int round = 0; round < 4; ++round) {
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
    const TeamMatrix next = (x - 0.1 * adam.compute_direction(y)) * three_robots::metropolis;
    y = (y * three_robots::metropolis + three_robots::compute_gradients(next) -
         three_robots::compute_gradients(x))
            .eval();
    x = next;
  }
}

TEST_CASE("RelaySGD reaches the exact optimum with a constant step, on a graph with cycles too") {
  const support::Problem problem = support::make_diagonal_problem(6);
  const auto result = daho::solve(GENERATE(daho::Graph::path(6), daho::Graph::grid(2, 3)), problem,
                                  problem.get_start(), {.max_rounds = 3000},
                                  daho::RelaySgd{.schedule = {.rate = 0.02}, .steps = 1});
  CHECK(support::compute_max_error(result.parameters, problem.compute_optimum()) < 1e-6);
}

TEST_CASE("NIDS and EXTRA follow their two-step recurrences") {
  const Eigen::Matrix3d lazy = (Eigen::Matrix3d::Identity() + three_robots::metropolis) / 2;
  const bool is_nids = GENERATE(true, false);
  auto optimizer = is_nids ? three_robots::make_optimizer(daho::Nids{.step_size = 0.1})
                           : three_robots::make_optimizer(Extra{0.1});
  TeamMatrix previous = three_robots::zero;
  TeamMatrix x = -0.1 * three_robots::compute_gradients(previous);
  for (int round = 0; round < 4; ++round) {
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
    const TeamMatrix change =
        0.1 * (three_robots::compute_gradients(x) - three_robots::compute_gradients(previous));
    const TeamMatrix next =
        (2 * x - previous) * lazy - (is_nids ? TeamMatrix(change * lazy) : change);
    previous = std::exchange(x, next);
  }
}

TEST_CASE("DLBFGS follows Eq. 22 and 23") {
  auto optimizer =
      three_robots::make_optimizer(daho::Graph::complete(3), three_robots::make_problem(),
                                   daho::Dlbfgs{.step_size = 0.5, .damping = 2});
  CHECK(three_robots::step_and_get_error(optimizer, three_robots::zero) == 0);
  const Eigen::Vector2d s =
      -0.5 / 2 * three_robots::compute_gradients(three_robots::zero).rowwise().mean();
  const TeamMatrix x = s.replicate<1, 3>();
  CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-12);
  Eigen::Vector2d next = s;
  for (int i = 0; i < 3; ++i) {
    const Eigen::Vector2d y = three_robots::curvatures.col(i).cwiseProduct(s) + 2 * s;
    const Eigen::Matrix2d v = Eigen::Matrix2d::Identity() - y * s.transpose() / s.dot(y);
    const Eigen::Matrix2d h =
        s.dot(y) / y.dot(y) * v.transpose() * v + s * s.transpose() / s.dot(y);
    next -= 0.5 / 3 * h * three_robots::compute_gradients(x).col(i);
  }
  CHECK(three_robots::step_and_get_error(optimizer, next.replicate<1, 3>()) < 1e-12);
}

TEST_CASE("plain ADMM follows Eq. 5 and 6") {
  const double rho = 0.7;
  auto optimizer = three_robots::make_optimizer(daho::Admm{.penalty = 2 * rho, .accuracy = 1e-13});
  TeamMatrix x = three_robots::zero;
  TeamMatrix dual = three_robots::zero;
  for (int round = 0; round < 4; ++round) {
    x -= three_robots::compute_augmented_gradients(x, x, dual, rho)
             .cwiseQuotient(three_robots::curvatures + 2 * rho * three_robots::degrees)
             .eval();
    dual += rho * x * three_robots::laplacian;
    CHECK(three_robots::step_and_get_error(optimizer, x) < 1e-11);
  }
}

TEST_CASE("centralized training is Adam on the sum, with a gradient from each robot") {
  auto optimizer =
      daho::centralize(3, three_robots::make_problem(), three_robots::make_problem().get_start(),
                       {}, {.rate = 0.4, .last_rate = 0.001, .schedule_rounds = 100, .steps = 2});
  three_robots::Adam<Eigen::Vector2d> adam;
  Eigen::Vector2d x(0, 0);
  for (int k = 0; k < 2; ++k)
    x += adam.step(three_robots::compute_gradients(x.replicate<1, 3>()).rowwise().sum(), 0.4);
  optimizer.step();
  CHECK((optimizer.parameters(0) - x).norm() < 1e-12);
  CHECK(optimizer.progress().gradients == 6);
  CHECK(optimizer.progress().bytes == 0);
  const auto result = three_robots::run_until_round(400, std::move(optimizer));
  CHECK(support::compute_max_error(result.parameters,
                                   three_robots::make_problem().compute_optimum()) < 1e-6);
}

TEST_CASE("the baselines reach the true optimum") {
  const auto problem = support::make_least_squares_problem(6, 8);
  const auto ring = daho::Graph::ring(6);
  CHECK(three_robots::compute_error_after(400, ring, problem, daho::Nids{.step_size = 0.05}) <
        1e-8);
  CHECK(three_robots::compute_error_after(1200, ring, problem, daho::Dsgt{.step_size = 0.01}) <
        1e-8);
  CHECK(three_robots::compute_error_after(200, ring, problem, daho::Admm{.penalty = 4}) < 1e-8);
  CHECK(three_robots::compute_error_after(300, ring, problem,
                                          daho::Admm{.penalty = 4, .relaxation = 0.8},
                                          {.network = {.loss = 0.3}}) < 1e-8);
  // The error of these methods is proportional to their final step size.
  CHECK(three_robots::compute_error_after(2000, ring, problem, daho::Dinno{2, 1, 0.1, 1e-5}) <
        1e-4);
  CHECK(three_robots::compute_error_after(4000, ring, problem,
                                          daho::Dsgd{.step_size = 0.02, .decay = 1}) < 1e-2);
}

TEST_CASE("DLBFGS reaches the optimum only where the robots' curvatures are equal") {
  support::Problem equal_curvatures{
      "equal curvatures",
      3,
      {support::make_quadratic_cost(0), support::make_quadratic_cost(1),
       support::make_quadratic_cost(2)}};
  const auto complete_graph = daho::Graph::complete(3);
  CHECK(three_robots::compute_error_after(200, complete_graph, equal_curvatures,
                                          daho::Dlbfgs{.step_size = 0.5}) < 1e-8);
  CHECK(three_robots::compute_error_after(200, complete_graph, three_robots::make_problem(),
                                          daho::Dlbfgs{.step_size = 0.5}) > 0.01);
}

TEST_CASE("Metropolis weights stay valid on a graph that is connected only over time") {
  const daho::ChangingGraph graph(3, [](int round) {
    return round % 2 == 0 ? daho::Graph::from_edges(3, {{0, 1}})
                          : daho::Graph::from_edges(3, {{1, 2}});
  });
  CHECK(three_robots::compute_error_after(500, graph, three_robots::make_problem(),
                                          daho::Dsgt{.step_size = 0.05}) < 1e-8);
}

TEST_CASE("a new method runs like the library's own") {
  const auto graph = daho::Graph::ring(6);
  const auto cost_of = support::make_least_squares_problem(6, 8);
  const Eigen::VectorXd start = cost_of.get_start();
  const auto result =
      daho::solve(graph, cost_of, start, {.max_rounds = 800}, Extra{.step_size = 0.02});
  CHECK(support::compute_max_error(result.parameters, cost_of.compute_optimum()) < 1e-8);
}

TEST_CASE("averaging reduces the noise, and leaves the iterates unchanged") {
  const daho::Dsgt method{.step_size = 0.1};
  auto reference = three_robots::make_noisy_optimizer(daho::Averaged<daho::Dsgt>{method, 0}, 1);
  auto averaged = three_robots::make_noisy_optimizer(daho::Averaged<daho::Dsgt>{method}, 1);
  Eigen::Array2d errors(0, 0);
  const Eigen::VectorXd optimum = three_robots::make_problem().compute_optimum();
  for (int round = 0; round < 2000; ++round) {
    reference.step();
    averaged.step();
    errors += Eigen::Array2d((reference.parameters(0) - optimum).norm(),
                             (averaged.parameters(0) - optimum).norm());
  }
  CHECK(averaged.iterate(0) == reference.parameters(0));
  CHECK(errors[1] < errors[0] / 2);
}

TEMPLATE_TEST_CASE("a baseline never reports converged, and resumes bit-identically", "",
                   daho::Dinno, daho::Dsgd, daho::Dsgt, daho::Nids, daho::Dlbfgs, daho::Admm,
                   daho::PaperDaho, daho::DlasRFtc) {
  const support::TemporaryDirectory directory;
  const daho::Options options{.max_rounds = 40};
  auto saved = three_robots::make_optimizer(TestType{}, options);
  for (int round = 0; round < 5; ++round) saved.step();
  saved.save(directory / "state");
  auto loaded = three_robots::make_optimizer(TestType{}, options);
  loaded.load(directory / "state");
  const auto result = three_robots::run_until_round(50, std::move(saved));
  CHECK(result.status == daho::Status::max_rounds);
  const auto resumed = three_robots::run_until_round(50, std::move(loaded));
  CHECK(support::are_identical(result, resumed));
}

TEMPLATE_TEST_CASE("a baseline runs on one robot, and reports a gradient that is not finite", "",
                   daho::Dinno, daho::Dsgd, daho::Dsgt, daho::Nids, daho::Dlbfgs, daho::Admm,
                   daho::PaperDaho, daho::DlasRFtc) {
  bool returns_nan = false;
  support::Problem single_robot{"single robot", 3};
  single_robot.costs.emplace_back([&](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    const double value = support::make_quadratic_cost(0)(x, gradient);
    if (returns_nan) gradient[0] = std::numeric_limits<double>::quiet_NaN();
    return value;
  });
  auto optimizer = three_robots::make_optimizer(daho::Graph::ring(1), single_robot, TestType{});
  for (int round = 0; round < 200; ++round) optimizer.step();
  returns_nan = true;
  const auto result = three_robots::run_until_round(203, std::move(optimizer));
  CHECK(result.status == daho::Status::diverged);
  CHECK(support::compute_max_error(result.parameters, support::make_quadratic_cost(0).center) <
        0.7);
}

TEST_CASE("invalid constants and unsupported faults are rejected by name") {
  const daho::Options lossy{.network = {.loss = 0.1}};
  CHECK_THROWS_WITH(three_robots::make_optimizer(daho::Dinno{.penalty = -1}),
                    ContainsSubstring("penalty is -1"));
  CHECK_THROWS_WITH(three_robots::make_optimizer(daho::Admm{.relaxation = 1}),
                    ContainsSubstring("relaxation is 1"));
  CHECK_THROWS_WITH(three_robots::make_optimizer(daho::Nids{}, lossy),
                    ContainsSubstring("free of loss"));
  CHECK_THROWS_WITH(three_robots::make_optimizer(daho::PaperDaho{}, lossy),
                    ContainsSubstring("daho-paper"));
  CHECK_THROWS_WITH(three_robots::make_optimizer(daho::DlasRFtc{}, lossy),
                    ContainsSubstring("dlas-r-ftc"));
}
