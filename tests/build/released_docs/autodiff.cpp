// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// Five robots locate a beacon from their distances to it, with no gradient written by hand.

#include <daho/adapters/autodiff.hpp>
#include <daho/daho.hpp>
#include <iostream>
#include <vector>

int main() {
  const Eigen::Vector2d beacon(3, 2);
  const std::vector<Eigen::Vector2d> positions{{0, 0}, {6, 0}, {7, 5}, {2, 6}, {-1, 4}};
  std::vector<double> ranges;
  for (const auto& position : positions) ranges.push_back((beacon - position).norm());

  auto cost_of = [&](int robot) {
    return daho::AutoDiff([&, robot]<class T>(const Eigen::Vector2<T>& x) -> T {
      const T error = (x - positions[robot]).norm() - ranges[robot];
      return error * error;
    });
  };
  const auto result = daho::solve(daho::Graph::ring(5), cost_of, Eigen::Vector2d(1, 1));

  std::cout << result.report() << "beacon: " << result.mean.transpose() << '\n';
  return result.status == daho::Status::converged && result.mean.isApprox(beacon, 1e-6) ? 0 : 1;
}
