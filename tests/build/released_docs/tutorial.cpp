// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// The programs of docs/tutorial.md. Five robots have each measured one stretch of a curve.

#include <cmath>
#include <cstdint>
#include <daho/daho.hpp>
#include <iostream>
#include <vector>

namespace {

struct Readings {
  Eigen::ArrayXd t;
  Eigen::ArrayXd y;
};

// Robot i has read y = 3 exp(-0.5 t) for t from i to i + 1.
Readings readings_of(int robot) {
  const Eigen::ArrayXd t = Eigen::ArrayXd::LinSpaced(200, robot, robot + 1);
  return {t, 3 * (-0.5 * t).exp()};
}

struct Decay {
  Readings data;

  double operator()(const Eigen::Vector2d& x, Eigen::Vector2d& gradient) const {
    const Eigen::ArrayXd shape = (-x[1] * data.t).exp();
    const Eigen::ArrayXd error = x[0] * shape - data.y;
    gradient << (error * shape).sum(), -x[0] * (error * data.t * shape).sum();
    return error.square().sum() / 2;
  }
};

// y = c . tanh(a t + b), with x = (a, b, c).
struct Network {
  static constexpr Eigen::Index width = 16;
  Readings data;

  [[nodiscard]] std::vector<Eigen::Index> sample(std::uint64_t key) const {
    daho::Random random(key);
    std::vector<Eigen::Index> batch(16);
    for (Eigen::Index& row : batch) row = random.below(data.t.size());
    return batch;
  }

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient,
                    const std::vector<Eigen::Index>& batch) const {
    const auto c = x.tail(width).array();
    double loss = 0;
    for (const Eigen::Index row : batch) {
      const double t = data.t[row];
      const Eigen::ArrayXd hidden = (x.head(width) * t + x.segment(width, width)).array().tanh();
      const double error = (c * hidden).sum() - data.y[row];
      const Eigen::VectorXd back = error * c * (1 - hidden.square());
      gradient.head(width) += back * t;
      gradient.segment(width, width) += back;
      gradient.tail(width) += error * hidden.matrix();
      loss += error * error / 2;
    }
    gradient /= static_cast<double>(batch.size());
    return loss / static_cast<double>(batch.size());
  }

  [[nodiscard]] double weight() const { return static_cast<double>(data.t.size()); }
};

bool fit_curve() {
  const Eigen::Vector2d start(1, 1);
  const auto cost_of = [](int robot) { return Decay{readings_of(robot)}; };
  std::cout << daho::check_gradient(cost_of(0), start).report();

  const auto result = daho::solve(daho::Graph::path(5), cost_of, start);
  std::cout << result.report() << result.mean.transpose() << '\n';
  return result.status == daho::Status::converged &&
         result.mean.isApprox(Eigen::Vector2d(3, 0.5), 1e-7);
}

bool follow_change() {
  std::vector<Decay> costs;
  costs.reserve(5);
  for (int robot = 0; robot < 5; ++robot) costs.push_back({readings_of(robot)});
  const Eigen::Vector2d start(1, 1);

  daho::Optimizer optimizer(
      daho::Graph::path(5), [&](int robot) { return std::cref(costs[robot]); }, start);
  while (optimizer.step()) continue;

  for (int robot = 0; robot < 5; ++robot) {
    costs[robot].data.y *= 2;
    optimizer.cost_changed(robot);
  }
  while (optimizer.step()) continue;
  std::cout << optimizer.parameters(4).transpose() << '\n';
  return optimizer.parameters(4).isApprox(Eigen::Vector2d(6, 0.5), 1e-7);
}

bool train_network() {
  daho::Random random(1);
  Eigen::VectorXd start(3 * Network::width);
  for (double& value : start) value = random.uniform(-0.25, 0.25);

  daho::Options options;
  options.max_rounds = 1000;
  options.observer = [](const daho::Progress& now) {
    if (now.round % 250 == 0) std::cout << now.round << ' ' << now.phase << ' ' << now.cost << '\n';
    return true;
  };
  const auto cost_of = [](int robot) { return Network{readings_of(robot)}; };
  const auto result = daho::solve(daho::Graph::ring(5), cost_of, start, options);

  // Robot 0 must predict the stretch that only robot 3 has seen.
  Eigen::VectorXd unused = Eigen::VectorXd::Zero(start.size());
  const double error = std::sqrt(2 * cost_of(3)(result.parameters[0], unused, {0, 100, 199}));
  std::cout << result.report() << "error on another robot's readings: " << error << '\n';
  return error < 0.02;
}

}  // namespace

int main() { return fit_curve() && follow_change() && train_network() ? 0 : 1; }
