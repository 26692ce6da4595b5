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
constexpr int outlier_period = 20;  // One observation in this many is an outlier, on average.
constexpr double huber_threshold = 0.1;
constexpr double max_allowed_error = 1e-6;  // Between the team's and the central solution.

// Standard deviations.
constexpr double landmark_spread = 4;
constexpr double landmark_guess_noise = 0.5;
constexpr double pose_guess_noise = 0.1;
constexpr double observation_noise = 0.03;
constexpr double outlier_noise = 2;

using Landmarks = Eigen::Matrix<double, 2, 8>;  // One in each column.
using Poses = Eigen::Matrix<double, 3, 6>;      // One (x, y, heading) in each column.

// The residual of a landmark's measured position in the frame of a pose.
struct LandmarkResidual {
  template <class T>
  bool operator()(const T* pose, const T* landmark, T* residual) const {
    const Eigen::Vector2<T> offset(landmark[0] - pose[0], landmark[1] - pose[1]);
    Eigen::Map<Eigen::Vector2<T>>{residual} = Eigen::Rotation2D<T>(-pose[2]) * offset - measurement;
    return true;
  }

  Eigen::Vector2d measurement = Eigen::Vector2d::Zero();
};

auto make_noise_function(daho::Random& random, double deviation) {
  return [&random, deviation](double value) { return value + deviation * random.normal(); };
}

// Simulates one robot's trajectory, adds its observations to `problem`, and writes noisy initial
// `poses`. Only the first pose is known, and two landmarks are not observed.
void add_trajectory(int robot, const Landmarks& true_landmarks, ceres::Problem& problem,
                    Landmarks& landmarks, Poses& poses) {
  daho::Random random(robot);
  for (int i = 0; i < poses.cols(); ++i) {
    const Eigen::Vector3d pose(robot - 2.0, i - 3.0, 0.3 * i);
    poses.col(i) = pose.unaryExpr(make_noise_function(random, i == 0 ? 0 : pose_guess_noise));
    for (int j = 0; j < landmarks.cols(); ++j) {
      problem.AddParameterBlock(&landmarks(0, j), 2);
      if (j % robots == robot) continue;
      Eigen::Vector2d exact;
      LandmarkResidual{}(pose.data(), &true_landmarks(0, j), exact.data());
      const double deviation =
          random.below(outlier_period) == 0 ? outlier_noise : observation_noise;
      auto* residual =
          new LandmarkResidual{exact.unaryExpr(make_noise_function(random, deviation))};
      problem.AddResidualBlock(new ceres::AutoDiffCostFunction<LandmarkResidual, 2, 3, 2>(residual),
                               new ceres::HuberLoss(huber_threshold), &poses(0, i),
                               &landmarks(0, j));
    }
  }
  problem.SetParameterBlockConstant(poses.data());
}

}  // namespace

int main() {
  daho::Random random(100);
  const Landmarks true_landmarks =
      Landmarks::Zero().unaryExpr(make_noise_function(random, landmark_spread));
  const Landmarks guess =
      true_landmarks.unaryExpr(make_noise_function(random, landmark_guess_noise));

  std::vector<Landmarks> landmarks(robots, guess);  // Each robot has its own copy.
  std::vector<Poses> poses(robots);
  std::vector<ceres::Problem> problems(robots);
  for (int robot = 0; robot < robots; ++robot) {
    add_trajectory(robot, true_landmarks, problems[robot], landmarks[robot], poses[robot]);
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
    add_trajectory(robot, true_landmarks, central, central_landmarks, central_poses[robot]);
  }
  ceres::Solver::Summary summary;
  ceres::Solve(daho::CeresCost::local_options(), &central, &summary);

  double max_error = 0;
  for (int robot = 0; robot < robots; ++robot) {
    max_error = std::max({max_error, (landmarks[robot] - central_landmarks).cwiseAbs().maxCoeff(),
                          (poses[robot] - central_poses[robot]).cwiseAbs().maxCoeff()});
  }
  std::cout << "largest difference from the central solve: " << max_error << '\n';
  return result.status == daho::Status::converged && max_error < max_allowed_error ? 0 : 1;
}
