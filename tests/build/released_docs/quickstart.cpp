// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// Eight robots on a ring fit six parameters. Each has three measurements: too few to do it alone.

#include <daho/daho.hpp>
#include <iostream>
#include <vector>

int main() {
  const Eigen::VectorXd truth = Eigen::VectorXd::LinSpaced(6, 1, 6);
  std::vector<Eigen::MatrixXd> A;
  std::vector<Eigen::VectorXd> b;
  for (int robot = 0; robot < 8; ++robot) {
    A.emplace_back(Eigen::MatrixXd::Random(3, 6));
    b.emplace_back(A[robot] * truth);
  }

  auto cost_of = [&](int robot) {
    return [&, robot](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      const Eigen::VectorXd residual = A[robot] * x - b[robot];
      gradient = A[robot].transpose() * residual;
      return 0.5 * residual.squaredNorm();
    };
  };
  const Eigen::VectorXd start = Eigen::VectorXd::Zero(6);
  const auto result = daho::solve(daho::Graph::ring(8), cost_of, start);
  std::cout << result.report();  // why it stopped, rounds, bytes, when it switched phase

  std::cout << "answer: " << result.mean.transpose() << '\n';
  return result.status == daho::Status::converged && result.mean.isApprox(truth, 1e-6) ? 0 : 1;
}
