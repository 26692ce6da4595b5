#include "deterministic_studies.hpp"

#include <algorithm>
#include <cmath>
#include <daho/daho.hpp>
#include <format>
#include <functional>
#include <utility>
#include <vector>

#include "support/nist.hpp"
#include "support/planted_problem.hpp"
#include "support/random_problems.hpp"
#include "support/sparse_problems.hpp"
#include "support/tracking_problem.hpp"

namespace ablation {
namespace {

using daho::Graph;
using daho::Status;
using Eigen::VectorXd;
using support::Problem;
using support::SolvedProblem;

constexpr double target_error = 1e-8;
constexpr int round_limit = 2000;
constexpr int status_round_limit = 600;  // For the many random costs, some of which never converge.
constexpr double max_error_in_tolerances = 10;  // A `converged` with a larger error is wrong.

template <class Scalar>
daho::Optimizer<daho::Vector<Scalar>> make_optimizer(const Graph& graph,
                                                     const deterministic::Costs<Scalar>& costs,
                                                     const daho::Vector<Scalar>& start,
                                                     daho::Options options,
                                                     const daho::Daho& method) {
  options.threads = 1;
  return {graph, [&](int robot) { return costs[robot]; }, start, options, method};
}

template <class Vector>
daho::Result<Vector> run_to_end(daho::Optimizer<Vector> optimizer) {
  while (optimizer.step()) continue;
  return optimizer.result();
}

daho::Result<VectorXd> solve_on_ring(const Problem& problem, const daho::Daho& method) {
  return run_to_end(make_optimizer(Graph::ring(problem.get_robot_count()), problem.costs,
                                   problem.get_start(), {.max_rounds = round_limit}, method));
}

// The geometric mean of the round counts that `count_rounds` returns, and its ratio to the full
// rule's, which is the first that it measures.
Study make_geometric_mean_study(const std::string& header,
                                std::function<std::vector<int>(const daho::Daho&)> count_rounds) {
  const auto compute_mean = [count_rounds = std::move(count_rounds)](const daho::Daho& method) {
    const std::vector<int> counts = count_rounds(method);
    double log_sum = 0;
    for (const int count : counts) log_sum += std::log(count);
    return std::exp(log_sum / static_cast<double>(counts.size()));
  };
  return {{header}, [compute_mean, full_mean = 0.0](const daho::Daho& method) mutable {
            const double mean = compute_mean(method);
            if (full_mean == 0) full_mean = mean;
            return Cells{std::format("{:.2f} ({:.0f})", mean / full_mean, mean)};
          }};
}

int count_rounds_to_target(const SolvedProblem& solved, const Graph& graph,
                           const daho::Network& network, const daho::Daho& method) {
  const auto& [problem, optimum] = solved;
  // The tolerance is below the target, so that the convergence test does not start before it.
  const daho::Options options{
      .max_rounds = round_limit, .tolerance = target_error / 100, .seed = 1, .network = network};
  auto optimizer = make_optimizer(graph, problem.costs, problem.get_start(), options, method);
  std::vector<VectorXd> answers(problem.get_robot_count());
  for (bool is_running = true; is_running;) {
    is_running = optimizer.step();
    for (int robot = 0; robot < problem.get_robot_count(); ++robot) {
      answers[robot] = optimizer.parameters(robot);
    }
    if (support::compute_max_error(answers, optimum) <= target_error)
      return optimizer.progress().round;
  }
  return round_limit;
}

deterministic::ProblemSettings draw_problem_settings(CostFamily family, daho::Random& random) {
  if (family == CostFamily::ill_conditioned) {
    return {.robot_count = 1 + random.below(3),
            .dimension = 2,
            .condition = std::pow(10, random.uniform(6, 12)),
            .is_rotated = true};
  }
  deterministic::ProblemSettings problem_settings = deterministic::draw_settings(random);
  if (family == CostFamily::far_start) problem_settings.start = 1e6;
  return problem_settings;
}

// Rounds until a final status, on a ring and from a start of zero.
template <class Scalar>
int count_rounds_to_status(const deterministic::ProblemSettings& problem_settings, int seed,
                           const daho::Daho& method) {
  const deterministic::PlantedProblem<Scalar> problem(problem_settings, seed);
  const daho::Vector<Scalar> start = daho::Vector<Scalar>::Zero(problem_settings.dimension);
  return run_to_end(make_optimizer(Graph::ring(problem_settings.robot_count), problem.costs, start,
                                   {}, method))
      .rounds;
}

// The sum of |x - center|, for an odd `robot_count`.
SolvedProblem make_median(int robot_count, daho::Random& random) {
  VectorXd centers = 3 + support::draw_normal_matrix(robot_count, 1, random).array();
  Problem problem{"median", 1};
  for (const double center : centers) {
    problem.costs.emplace_back([center](const VectorXd& x, VectorXd& gradient) {
      gradient = (x.array() - center).sign();
      return std::abs(x[0] - center);
    });
  }
  std::ranges::sort(centers);
  return {problem, centers.segment(robot_count / 2, 1)};
}

// Each robot has rows that `truth` fits exactly, and as outliers two of the next robot's rows at
// half their weight. An outlier's slope is then below its exact row's, so `truth` is the optimum.
SolvedProblem make_absolute_deviations(int robot_count, daho::Random& random) {
  constexpr int dimension = 3;
  constexpr int row_count = 6;
  constexpr int outlier_count = 2;
  constexpr double outlier_deviation = 10;
  const VectorXd truth = support::draw_normal_matrix(dimension, 1, random);
  const Eigen::MatrixXd rows =
      support::draw_normal_matrix(robot_count * row_count, dimension, random);
  Problem problem{"least absolute deviations", dimension};
  for (int robot = 0; robot < robot_count; ++robot) {
    support::LinearModel model{Eigen::MatrixXd(row_count + outlier_count, dimension), {}};
    model.loss = [](double r) { return std::pair<double, double>(std::abs(r), (r > 0) - (r < 0)); };
    model.a << rows.middleRows(robot * row_count, row_count),
        rows.middleRows((robot + 1) % robot_count * row_count, outlier_count) / 2;
    model.b = model.a * truth;
    model.b.tail(outlier_count) +=
        outlier_deviation * support::draw_normal_matrix(outlier_count, 1, random);
    problem.costs.emplace_back(model);
  }
  return {problem, truth};
}

// The sum of |x - center|^2 / 2 + |x|_1. Its optimum is the soft threshold of the mean center.
SolvedProblem make_lasso(int robot_count, daho::Random& random) {
  const Eigen::Matrix3Xd centers =
      support::draw_normal_matrix(3, robot_count, random).colwise() + Eigen::Vector3d(4, 0, -2);
  Problem problem{"lasso", 3};
  for (const Eigen::Vector3d center : centers.colwise()) {
    problem.costs.emplace_back([center](const VectorXd& x, VectorXd& gradient) {
      gradient = x - center + x.cwiseSign();
      return (x - center).squaredNorm() / 2 + x.lpNorm<1>();
    });
  }
  const Eigen::Array3d mean = centers.rowwise().mean();
  return {problem, mean.sign() * (mean.abs() - 1).max(0)};
}

// Quadratics with curvature 1 along (1, 1), and -concavity along (1, -1). The sum has no minimum.
Problem make_saddle(int robot_count, double concavity) {
  Problem problem{"saddle", 2};
  for (int robot = 0; robot < robot_count; ++robot) {
    problem.costs.emplace_back([=](const VectorXd& x, VectorXd& gradient) {
      const double sum = x[0] + x[1] - robot;
      const double difference = x[0] - x[1] - 1;
      gradient << sum - concavity * difference, sum + concavity * difference;
      return (sum * sum - concavity * difference * difference) / 2;
    });
  }
  return problem;
}

// Least squares on 4 robots, plus weight / 2 times the squared distance from the box [-1, 1]^n. The
// targets are large enough that many bounds are active.
Problem make_soft_bounds(double weight, daho::Random& random) {
  constexpr int dimension = 24;
  constexpr double target_deviation = 15;
  Problem problem{"soft bounds", dimension};
  for (int robot = 0; robot < 4; ++robot) {
    const support::LinearModel model{
        support::draw_normal_matrix(dimension / 2, dimension, random),
        target_deviation * support::draw_normal_matrix(dimension / 2, 1, random)};
    problem.costs.emplace_back([=](const VectorXd& x, VectorXd& gradient) {
      const VectorXd excess = x - x.cwiseMax(-1).cwiseMin(1);
      const double value = model(x, gradient);
      gradient += weight * excess;
      return value + weight * excess.squaredNorm() / 2;
    });
  }
  return problem;
}

}  // namespace

Study make_rounds_study(const Settings& settings, const std::string& header,
                        const daho::Network& network) {
  std::vector<Graph> graphs{Graph::ring(10),    Graph::ring(20), Graph::grid(4, 5),
                            Graph::star(10),    Graph::path(10), Graph::random(15, 0.2, 1),
                            Graph::complete(10)};
  graphs.erase(graphs.begin() + settings.scale(static_cast<int>(graphs.size())), graphs.end());
  return make_geometric_mean_study(header, [=](const daho::Daho& method) {
    std::vector<int> counts;
    for (const Graph& graph : graphs) {
      std::vector<Problem> problems = support::make_standard_problems(graph.size());
      problems.append_range(support::draw_tuning_problems(graph.size(), 1));
      for (const Problem& problem : problems) {
        counts.push_back(
            count_rounds_to_target({problem, problem.compute_optimum()}, graph, network, method));
      }
    }
    return counts;
  });
}

Study make_ill_conditioned_study(const Settings& settings) {
  return make_geometric_mean_study("Ill-conditioned", [=](const daho::Daho& method) {
    std::vector<int> counts;
    for (const double condition : {1e3, 3e4, 1e6}) {
      for (int seed = 1; seed <= settings.scale(10); ++seed) {
        const deterministic::ProblemSettings problem_settings{
            .robot_count = 8, .dimension = 8, .condition = condition, .is_rotated = true};
        counts.push_back(count_rounds_to_status<double>(problem_settings, seed, method));
      }
    }
    return counts;
  });
}

Study make_nonsmooth_study(const Settings& settings) {
  return {{"Medians", "Least absolute deviations", "Lassos"}, [=](const daho::Daho& method) {
            Cells cells;
            for (const auto make_problem : {make_median, make_absolute_deviations, make_lasso}) {
              daho::Random random(1);
              double max_error = 0;
              for (const int robot_count : {1, 3, 7, 15}) {
                for (int k = 0; k < settings.scale(9); ++k) {
                  const auto [problem, optimum] = make_problem(robot_count, random);
                  const auto result = solve_on_ring(problem, method);
                  max_error =
                      std::max(max_error, support::compute_max_error(result.parameters, optimum));
                }
              }
              cells.push_back(std::format("{:.0e}", max_error));
            }
            return cells;
          }};
}

Study make_sparse_study(const Settings& settings) {
  return make_geometric_mean_study("Sparse", [=](const daho::Daho& method) {
    constexpr int dimension = 500;
    const Graph graph = Graph::ring(6);
    std::vector<support::SparseFamily> families = support::make_sparse_families();
    families.resize(settings.scale(static_cast<int>(families.size())));
    std::vector<int> counts;
    for (const support::SparseFamily& family : families) {
      counts.push_back(count_rounds_to_target(family.draw_problem(dimension, graph.size(), 1),
                                              graph, {}, method));
    }
    return counts;
  });
}

Study make_tracking_study(const Settings& settings) {
  return {
      {"Tracking error"}, [=](const daho::Daho& method) {
        std::vector<support::TrackingScenario> scenarios = support::make_tracking_scenarios();
        scenarios.resize(settings.scale(static_cast<int>(scenarios.size())));
        const std::vector graphs{Graph::ring(6), Graph::ring(12), Graph::random(10, 0.2, 2)};
        double log_sum = 0;
        for (const support::TrackingScenario& scenario : scenarios) {
          for (const Graph& graph : graphs) {
            log_sum += std::log(
                support::TrackingProblem(scenario, graph.size(), 1).measure_error(graph, method));
          }
        }
        const auto count = static_cast<double>(scenarios.size() * graphs.size());
        return Cells{std::format("{:.3f}", std::exp(log_sum / count))};
      }};
}

Study make_nist_study(const Settings& settings) {
  return {{"NIST, solved", "NIST, median rounds"}, [=](const daho::Daho& method) {
            namespace nist = support::nist;
            const nist::Score score = nist::compute_score(
                settings.nist_directory,
                nist::make_ring_solver(method, nist::Split::contiguous, round_limit));
            return Cells{std::to_string(score.solved_count),
                         std::format("{}", score.median_round_count)};
          }};
}

Study make_soft_bounds_study(const Settings& settings) {
  return make_geometric_mean_study("Soft bounds", [=](const daho::Daho& method) {
    daho::Random random(1);
    std::vector<int> counts;
    for (const double weight : {1e4, 1e6}) {
      for (int k = 0; k < settings.scale(3); ++k) {
        const auto result = solve_on_ring(make_soft_bounds(weight, random), method);
        counts.push_back(result.status == Status::converged ? result.rounds : round_limit);
      }
    }
    return counts;
  });
}

template <class Scalar>
Study make_status_study(const std::string& header, CostFamily family, int problem_count) {
  return {{header}, [=](const daho::Daho& method) {
            int converged_count = 0;
            int wrong_count = 0;
            for (int seed = 1; seed <= problem_count; ++seed) {
              daho::Random random(seed);
              const auto problem_settings = draw_problem_settings(family, random);
              const Graph graph = deterministic::draw_graph(problem_settings.robot_count, random);
              const deterministic::PlantedProblem<Scalar> problem(problem_settings, seed);
              daho::Options options{.max_rounds = status_round_limit, .seed = random.bits()};
              if (seed % 4 == 0) options.network.loss = 0.3;
              const auto result = run_to_end(make_optimizer<Scalar>(
                  graph, problem.costs, static_cast<Scalar>(problem_settings.start) * problem.units,
                  options, method));
              if (result.status != Status::converged) continue;
              const double max_error = max_error_in_tolerances * options.tolerance_for<Scalar>();
              ++converged_count;
              wrong_count += std::ranges::any_of(result.parameters, [&](const auto& x) {
                return problem.compute_error(x) > max_error;
              });
            }
            return Cells{std::format("{} of {}", wrong_count, converged_count)};
          }};
}

template Study make_status_study<float>(const std::string&, CostFamily, int);
template Study make_status_study<double>(const std::string&, CostFamily, int);

Study make_large_parameter_study(const Settings& settings) {
  const std::string header = "rounds in `float`, beside a parameter of 5e6";
  return make_geometric_mean_study(header, [=](const daho::Daho& method) {
    std::vector<int> counts;
    for (int seed = 1; seed <= settings.scale(30); ++seed) {
      counts.push_back(count_rounds_to_status<float>({.first_entry_scale = 5e6}, seed, method));
    }
    return counts;
  });
}

Study make_saddle_study() {
  return {{"saddles reported as `converged`"}, [](const daho::Daho& method) {
            int run_count = 0;
            int converged_count = 0;
            for (const double concavity : {1e-4, 1e-3, 1e-2}) {
              for (const int robot_count : {1, 3, 8}) {
                const auto result = solve_on_ring(make_saddle(robot_count, concavity), method);
                ++run_count;
                converged_count += result.status == Status::converged;
              }
            }
            return Cells{std::format("{} of {}", converged_count, run_count)};
          }};
}

Study make_concave_robot_study() {
  return {{"status of a ring of 8 in which one robot has curvature -4"},
          [](const daho::Daho& method) {
            Problem problem{"concave robot", 2};
            for (int robot = 0; robot < 8; ++robot) {
              problem.costs.emplace_back([robot](const VectorXd& x, VectorXd& gradient) {
                const double curvature = robot == 3 ? -4 : 1;
                gradient = curvature * (x.array() - robot);
                return gradient.squaredNorm() / (2 * curvature);
              });
            }
            return Cells{std::format("`{}`", to_string(solve_on_ring(problem, method).status))};
          }};
}

}  // namespace ablation
