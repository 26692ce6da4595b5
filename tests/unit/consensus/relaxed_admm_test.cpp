#include <daho/consensus/relaxed_admm.hpp>

#include "support/catch.hpp"
#include "support/vectors.hpp"

TEST_CASE("relaxed ADMM follows its equations, and keeps its duals when the penalty changes") {
  using Admm = daho::RelaxedAdmm<double>;
  const double a = 0.85;
  Admm admm(support::make_vector({1}), a);
  admm.add_edge();
  admm.set_penalty([](Eigen::Index) { return 2; });
  // Both ends started at 1. This one has moved to 3, and the other to 7.
  admm.set_iterate(support::make_vector({3}));
  CHECK(admm.update_edge_variable(1, support::make_vector({2 * 7 - 1}),
                                  [](Eigen::Index, double residual) { return residual; }) == 12);
  const double dual = a * 2 * (3 - 7);
  const double target = a * (3 + 7) + (1 - 2 * a) * 1;
  daho::Subproblem<double, Admm::Array> problem;
  admm.write_subproblem(problem);
  CHECK(problem.compute_coupling_gradient(support::make_vector({5}))[0] ==
        Approx(dual + 2 * (5 - target)));
  admm.set_penalty([](Eigen::Index) { return 50; });
  admm.write_subproblem(problem);
  CHECK(problem.compute_coupling_gradient(support::make_vector({3}))[0] ==
        Approx(dual + 2 * (3 - target)));
}
