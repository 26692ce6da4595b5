#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "daho/core/random.hpp"
#include "daho/optimizer.hpp"
#include "random_problems.hpp"

namespace support {

/// A team that estimates the last positions of a target in the plane. In each frame the window
/// moves on by one position, of which each robot has one noisy measurement.
struct TrackingScenario {
  std::string name;
  int window = 10;            ///< The positions that are estimated, the oldest first.
  double speed = 1;           ///< The target's typical step in a frame.
  double noise = 0.3;         ///< The deviation of the most precise measurements.
  double acceleration = 0.1;  ///< The deviation of the target's, which is also the prior's.
  /// A robot measures its distance to the target, or else the position along a random direction.
  bool measures_range = false;
  int frame_count = 60;
  int warm_up_frame_count = 20;  ///< These are not scored.
  int rounds_per_frame = 10;

  /// The costs of each frame.
  [[nodiscard]] std::vector<Problem> draw_frames(int robot_count, std::uint64_t seed) const {
    constexpr double velocity_decay = 0.98;
    constexpr double beacon_distance = 100;
    constexpr double max_noise_ratio = 4;
    daho::Random random(daho::hash_combine(seed, robot_count, window));
    const int step_count = frame_count + window;
    Eigen::VectorXd path(2 * step_count);
    Eigen::Vector2d position = Eigen::Vector2d::Zero();
    Eigen::Vector2d velocity = speed * draw_normal_matrix(2, 1, random).normalized();
    for (int step = 0; step < step_count; ++step) {
      velocity = velocity_decay * velocity + acceleration * draw_normal_matrix(2, 1, random);
      path.segment<2>(2 * step) = position += velocity;
    }
    std::vector<Problem> frames;
    for (int frame = 0; frame < frame_count; ++frame) {
      frames.push_back({name, 2 * window, {}, path.segment(2 * frame, 2 * window)});
    }
    for (int robot = 0; robot < robot_count; ++robot) {
      const double angle = random.uniform(0, 1) + 2.4 * robot;  // Near the golden angle.
      const Eigen::Vector2d beacon =
          beacon_distance * Eigen::Vector2d(std::cos(angle), std::sin(angle));
      Sensor sensor{beacon, noise * std::pow(max_noise_ratio, random.uniform()), {}};
      for (int step = 0; step < step_count; ++step) {
        sensor.directions.emplace_back(draw_normal_matrix(2, 1, random).normalized());
        Eigen::Vector2d slope;
        sensor.measurements.push_back(measure(sensor, step, path.segment<2>(2 * step), slope) +
                                      sensor.deviation * random.normal());
      }
      for (int frame = 0; frame < frame_count; ++frame) {
        frames[frame].costs.emplace_back(
            [=, *this](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
              return evaluate_cost(sensor, frame, robot_count, x, gradient);
            });
      }
    }
    return frames;
  }

 private:
  struct Sensor {
    Eigen::Vector2d beacon;
    double deviation = 1;
    std::vector<Eigen::Vector2d> directions{};
    std::vector<double> measurements{};
  };

  double measure(const Sensor& sensor, int step, const Eigen::Vector2d& position,
                 Eigen::Vector2d& slope) const {
    const Eigen::Vector2d offset = position - sensor.beacon;
    slope = measures_range ? offset.normalized() : sensor.directions[step];
    return slope.dot(offset);
  }

  // The robot's measurements, and its share of the prior on the accelerations.
  double evaluate_cost(const Sensor& sensor, int frame, int robot_count, const Eigen::VectorXd& x,
                       Eigen::VectorXd& gradient) const {
    gradient.setZero(x.size());
    double value = 0;
    for (int k = 0; k < window; ++k) {
      Eigen::Vector2d slope;
      const double residual = (measure(sensor, frame + k, x.segment<2>(2 * k), slope) -
                               sensor.measurements[frame + k]) /
                              sensor.deviation;
      value += residual * residual / 2;
      gradient.segment<2>(2 * k) += residual / sensor.deviation * slope;
    }
    const double weight = 1 / (acceleration * acceleration * robot_count);
    for (Eigen::Index k = 4; k < x.size(); ++k) {
      const double change = x[k] - 2 * x[k - 2] + x[k - 4];
      value += weight * change * change / 2;
      gradient[k] += weight * change;
      gradient[k - 2] -= 2 * weight * change;
      gradient[k - 4] += weight * change;
    }
    return value;
  }
};

/// The scenarios of the tracking benchmark.
inline std::vector<TrackingScenario> make_tracking_scenarios() {
  return {{.name = "linear"},
          {.name = "range", .measures_range = true},
          {.name = "agile", .window = 5, .acceleration = 0.5},
          {.name = "smooth", .window = 16, .noise = 1, .acceleration = 0.03}};
}

/// The frames of a `TrackingScenario`, with their optima.
class TrackingProblem {
 public:
  TrackingProblem(const TrackingScenario& scenario, int robot_count, std::uint64_t seed)
      : scenario_(scenario), frames_(scenario.draw_frames(robot_count, seed)) {
    for (const Problem& frame : frames_) optima_.push_back(frame.compute_optimum());
  }

  /// The RMS distance of the robots' positions from the optimal ones, at the end of each scored
  /// frame, when `method` runs on `graph`.
  [[nodiscard]] double measure_error(const daho::Graph& graph, const auto& method) const {
    int frame = 0;
    const auto cost_of = [&](int robot) -> Problem::Cost {
      return [&, robot](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
        return frames_[frame].costs[robot](x, gradient);
      };
    };
    daho::Optimizer<Eigen::VectorXd> optimizer(graph, cost_of, frames_[0].get_start(),
                                               {.threads = 1}, method);
    double squared_error = 0;
    int position_count = 0;
    for (; frame < scenario_.frame_count; ++frame) {
      for (int robot = 0; frame > 0 && robot < optimizer.size(); ++robot) {
        optimizer.cost_changed(robot);
      }
      for (int round = 0; round < scenario_.rounds_per_frame; ++round) optimizer.step();
      if (frame < scenario_.warm_up_frame_count) continue;
      for (int robot = 0; robot < optimizer.size(); ++robot) {
        squared_error += (optimizer.parameters(robot) - optima_[frame]).squaredNorm();
        position_count += scenario_.window;
      }
    }
    return std::sqrt(squared_error / position_count);
  }

 private:
  TrackingScenario scenario_;
  std::vector<Problem> frames_;
  std::vector<Eigen::VectorXd> optima_;
};

}  // namespace support
