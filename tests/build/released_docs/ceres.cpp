// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// Four robots map landmarks together. The landmarks are shared, and each robot's poses are private.
// The program checks the team's map and poses against one central Ceres solve.

#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <daho/adapters/ceres.hpp>
#include <daho/daho.hpp>
#include <iostream>
#include <vector>

namespace {

constexpr int robots = 4;
using Landmarks = Eigen::Matrix<double, 2, 8>;  // One in each column.
using Poses = Eigen::Matrix<double, 3, 6>;      // One (x, y, heading) in each column.

// A landmark's position as seen from a pose.
struct Sighting {
  template <class T>
  bool operator()(const T* pose, const T* landmark, T* residual) const {
    const Eigen::Vector2<T> offset(landmark[0] - pose[0], landmark[1] - pose[1]);
    Eigen::Map<Eigen::Vector2<T>>{residual} = Eigen::Rotation2D<T>(-pose[2]) * offset - seen;
    return true;
  }

  Eigen::Vector2d seen = Eigen::Vector2d::Zero();
};

auto noise(daho::Random& random, double deviation) {
  return [&random, deviation](double value) { return value + deviation * random.normal(); };
}

// Simulates one robot's drive, adds its sightings to `problem`, and writes rough poses. The robot
// knows only its first pose, and misses two landmarks. One sighting in twenty is far off.
void add_drive(int robot, const Landmarks& truth, ceres::Problem& problem, Landmarks& landmarks,
               Poses& poses) {
  daho::Random random(robot);
  for (int i = 0; i < poses.cols(); ++i) {
    const Eigen::Vector3d pose(robot - 2.0, i - 3.0, 0.3 * i);
    poses.col(i) = pose.unaryExpr(noise(random, i == 0 ? 0 : 0.1));
    for (int j = 0; j < landmarks.cols(); ++j) {
      problem.AddParameterBlock(&landmarks(0, j), 2);
      if (j % robots == robot) continue;
      Eigen::Vector2d exact;
      Sighting{}(pose.data(), &truth(0, j), exact.data());
      const double deviation = random.below(20) == 0 ? 2 : 0.03;
      auto* sighting = new Sighting{exact.unaryExpr(noise(random, deviation))};
      problem.AddResidualBlock(new ceres::AutoDiffCostFunction<Sighting, 2, 3, 2>(sighting),
                               new ceres::HuberLoss(0.1), &poses(0, i), &landmarks(0, j));
    }
  }
  problem.SetParameterBlockConstant(poses.data());
}

}  // namespace

int main() {
  daho::Random random(100);
  const Landmarks truth = Landmarks::Zero().unaryExpr(noise(random, 4));
  const Landmarks guess = truth.unaryExpr(noise(random, 0.5));

  std::vector<Landmarks> landmarks(robots, guess);  // Each robot has its own copy.
  std::vector<Poses> poses(robots);
  std::vector<ceres::Problem> problems(robots);
  for (int robot = 0; robot < robots; ++robot) {
    add_drive(robot, truth, problems[robot], landmarks[robot], poses[robot]);
  }

  auto cost_of = [&](int robot) {
    std::vector<double*> shared;
    for (auto landmark : landmarks[robot].colwise()) shared.push_back(landmark.data());
    return daho::CeresCost(problems[robot], shared);
  };
  const auto result = daho::solve(daho::Graph::ring(robots), cost_of, cost_of(0).parameters());
  for (int robot = 0; robot < robots; ++robot) {
    cost_of(robot).set_parameters(result.parameters[robot]);  // Also updates its poses.
  }
  std::cout << result.report();

  ceres::Problem central;
  Landmarks central_landmarks = guess;
  std::vector<Poses> central_poses(robots);
  for (int robot = 0; robot < robots; ++robot) {
    add_drive(robot, truth, central, central_landmarks, central_poses[robot]);
  }
  ceres::Solver::Summary summary;
  ceres::Solve(daho::CeresCost::local_options(), &central, &summary);

  double gap = 0;
  for (int robot = 0; robot < robots; ++robot) {
    gap = std::max({gap, (landmarks[robot] - central_landmarks).cwiseAbs().maxCoeff(),
                    (poses[robot] - central_poses[robot]).cwiseAbs().maxCoeff()});
  }
  std::cout << "largest difference from the central solve: " << gap << '\n';
  return result.status == daho::Status::converged && gap < 1e-6 ? 0 : 1;
}
