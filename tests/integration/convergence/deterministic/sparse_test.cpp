// Costs that are too large for the Newton method.

#include "harness.hpp"
#include "support/sparse_problems.hpp"

namespace deterministic {
namespace {

constexpr int sparse_dimension = 240;

daho::Result<VectorXd> solve_sparse(const Graph& graph, const support::SolvedProblem& solved,
                                    daho::Options options = {}) {
  options.threads = 1;
  daho::Optimizer<VectorXd> optimizer(graph, solved.problem, solved.problem.get_start(), options);
  while (optimizer.step()) continue;
  const auto result = optimizer.result();
  check_converged(result, solved.optimum);
  return result;
}

TEST_CASE("units that differ from one parameter to the next hardly change a large cost's rounds") {
  support::SparseFamily family{
      .name = "units", .is_banded = GENERATE(true, false), .correlation = 0.7, .unit_ratio = 1};
  family.loss = family.is_banded ? support::squared_loss : support::softplus_loss;
  const auto plain = solve_sparse(Graph::ring(4), family.draw_problem(sparse_dimension, 4, 1));
  family.unit_ratio = 1e6;
  const auto solved = family.draw_problem(sparse_dimension, 4, 1);
  const auto result = solve_sparse(Graph::ring(4), solved);
  CHECK(result.rounds < 1.5 * plain.rounds);
  VectorXd gradient;
  CHECK(result.team_cost.value_or(0) ==
        Approx(solved.problem.evaluate_sum(result.mean, gradient)).epsilon(1e-12));
  CHECK(result.gradient_norm.has_value());
}

TEST_CASE("a large cost converges when messages are lost and a robot is away for a while") {
  const auto solved = support::SparseFamily{.name = "faults", .correlation = 0.5}.draw_problem(
      sparse_dimension, 4, 2);
  const int round = GENERATE(5, 40);
  solve_sparse(Graph::ring(4), solved,
               {.max_rounds = 3000, .network = {.loss = 0.1, .outages = {{1, round, round + 60}}}});
}

}  // namespace
}  // namespace deterministic
