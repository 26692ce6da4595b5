// Scores central Ceres on NIST's regressions, and writes DIR/nist.csv. A round is one evaluation.

#include <ceres/ceres.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <string>

#include "output.hpp"
#include "support/nist.hpp"

namespace convergence {
namespace {

namespace nist = support::nist;

class Residuals : public ceres::CostFunction {
 public:
  explicit Residuals(const nist::Regression& regression) : regression_(&regression) {
    set_num_residuals(static_cast<int>(regression.rows.size()));
    mutable_parameter_block_sizes()->push_back(static_cast<int>(regression.certified.size()));
  }

  bool Evaluate(const double* const* x, double* residuals, double** jacobians) const override {
    double* jacobian = jacobians != nullptr ? jacobians[0] : nullptr;
    regression_->visit_residuals(x[0], [&](const nist::Dual& residual) {
      *residuals++ = residual.value;
      if (jacobian == nullptr) return;
      jacobian = std::copy_n(residual.gradient.begin(), regression_->certified.size(), jacobian);
    });
    return true;
  }

 private:
  const nist::Regression* regression_;
};

nist::Solver make_ceres_solver(ceres::MinimizerType minimizer) {
  ceres::Solver::Options options;
  options.minimizer_type = minimizer;
  options.linear_solver_type = ceres::DENSE_QR;
  options.max_num_iterations = 10'000;
  options.function_tolerance = options.gradient_tolerance = options.parameter_tolerance = 1e-18;
  options.use_approximate_eigenvalue_bfgs_scaling = false;
  options.min_line_search_step_size = 1e-30;
  options.max_num_line_search_step_size_iterations = 100;
  options.logging_type = ceres::SILENT;
  return [options](const nist::Regression& regression, Eigen::VectorXd x) {
    ceres::Problem problem;
    problem.AddResidualBlock(new Residuals(regression), nullptr, x.data());  // It takes ownership.
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem, &summary);
    // The trust-region minimizer evaluates an accepted point twice, which counts once here.
    const int evaluation_count =
        std::max(summary.num_residual_evaluations, summary.num_jacobian_evaluations);
    return nist::Solution{{x}, summary.termination_type == ceres::CONVERGENCE, evaluation_count};
  };
}

}  // namespace
}  // namespace convergence

int main(int argc, char** argv) try {
  const std::map<std::string, ceres::MinimizerType> minimizers{{"ceres-lm", ceres::TRUST_REGION},
                                                               {"ceres-lbfgs", ceres::LINE_SEARCH}};
  std::string method;
  std::filesystem::path nist_directory;
  std::filesystem::path output_directory;
  CLI::App app("Scores central Ceres on NIST's nonlinear regressions.");
  app.add_option("--method", method)->required()->check(CLI::IsMember(minimizers));
  app.add_option("--nist", nist_directory, "Directory with the .dat files")->required();
  app.add_option("--out", output_directory, "Directory for nist.csv")->required();
  CLI11_PARSE(app, argc, argv);
  const auto solver = convergence::make_ceres_solver(minimizers.at(method));
  convergence::write_nist_score(output_directory,
                                support::nist::compute_score(nist_directory, solver));
} catch (const std::exception& error) {
  std::cerr << "daho-nist-ceres: " << error.what() << '\n';
  return 1;
}
