#include "regression_studies.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <daho/daho.hpp>
#include <format>
#include <limits>
#include <utility>
#include <vector>

#include "support/problems.hpp"
#include "support/sampled_regression.hpp"

namespace ablation {
namespace {

using Eigen::VectorXf;
using sampled::Regression;

constexpr int ring_size = 6;        // The team of every study but the stiff robot's.
constexpr int run_count = 6;        // The seeds of a study.
constexpr int scoring_period = 10;  // The rounds between two evaluations of the error.

// Robot i's cost is `cost_of(i)`. Erasing its type lets all studies share one instantiation.
daho::Optimizer<VectorXf> make_ring_optimizer(int robot_count, const auto& cost_of,
                                              const VectorXf& start, int seed,
                                              const daho::Daho& method) {
  const auto erased_cost_of = [&](int robot) { return daho::SampledCost<float>(cost_of(robot)); };
  const daho::Options options{.threads = 1, .seed = static_cast<std::uint64_t>(seed)};
  return {daho::Graph::ring(robot_count), erased_cost_of, start, options, method};
}

void run_rounds(daho::Optimizer<VectorXf>& optimizer, int round_count) {
  for (int round = 0; round < round_count; ++round) optimizer.step();
}

// The largest error in the next `round_count` rounds. It is infinite if the run diverges.
double track_max_error(daho::Optimizer<VectorXf>& optimizer, const Regression& problem,
                       int round_count) {
  double max_error = 0;
  for (int round = 0; round < round_count; round += scoring_period) {
    run_rounds(optimizer, scoring_period);
    max_error = std::max(max_error, problem.compute_error(optimizer.result().parameters));
  }
  const bool has_diverged = optimizer.status() == daho::Status::diverged;
  return has_diverged ? std::numeric_limits<double>::infinity() : max_error;
}

// The maximum over seeds of `compute_error(method, seed)`.
Study make_max_error_study(const Settings& settings, const std::string& header,
                           double (*compute_error)(const daho::Daho&, int)) {
  return {{header}, [=](const daho::Daho& method) {
            double max_error = 0;
            for (int seed = 1; seed <= settings.scale(run_count); ++seed) {
              max_error = std::max(max_error, compute_error(method, seed));
            }
            return Cells{std::isfinite(max_error) ? std::format("{:.2g}", max_error) : "diverged"};
          }};
}

// Logistic regression on batches of fresh examples from the model `truth`, which is the optimum.
struct RareEventCost {
  static constexpr int batch_size = 8;
  Eigen::Vector3f truth{-8.2F, 0.3F, -0.5F};

  [[nodiscard]] static std::uint64_t sample(std::uint64_t key) { return key; }

  double operator()(const VectorXf& x, VectorXf& gradient, std::uint64_t key) const {
    daho::Random random(key);
    double value = 0;
    for (int k = 0; k < batch_size; ++k) {
      Eigen::Vector3f input(1, 0, 0);
      for (float& feature : input.tail<2>()) feature = static_cast<float>(random.normal());
      const double sign =
          random.uniform() < support::softplus_loss(input.dot(truth)).second ? -1 : 1;
      const auto [loss, slope] = support::softplus_loss(sign * input.dot(x));
      value += loss / batch_size;
      gradient += static_cast<float>(sign * slope / batch_size) * input;
    }
    return value;
  }
};

// (x - target)^2 / 2, where the target is noise, plus `period` in one batch of `period`. The
// optimum is 1, and a method that gives those batches the weight w ends at w.
struct RareGradientCost {
  static constexpr double noise_deviation = 0.3;
  int period;

  [[nodiscard]] float sample(std::uint64_t key) const {
    daho::Random random(key);
    const int outlier = random.below(period) == 0 ? period : 0;
    return static_cast<float>(outlier + noise_deviation * random.normal());
  }

  double operator()(const VectorXf& x, VectorXf& gradient, float target) const {
    gradient = x.array() - target;
    return gradient.squaredNorm() / 2;
  }
};

}  // namespace

Study make_stiff_robot_study(const Settings& settings) {
  return make_max_error_study(settings, "Stiff robot", [](const daho::Daho& method, int seed) {
    constexpr int robot_count = 10;
    Regression problem(robot_count, 1, seed);
    problem.inputs[0] *= 100;
    problem.targets[0] = problem.inputs[0].rowwise().sum();
    const VectorXf start = VectorXf::Constant(Regression::dimension, 30);
    auto optimizer = make_ring_optimizer(robot_count, problem, start, seed, method);
    run_rounds(optimizer, 800);
    return track_max_error(optimizer, problem, 1200);
  });
}

Study make_late_data_study(const Settings& settings) {
  return {{"Late data"}, [=](const daho::Daho& method) {
            constexpr int arrival_round = 3000;
            constexpr int max_recovery_rounds = 1000;
            constexpr double max_error = 0.025;
            int max_rounds = 0;
            for (int seed = 1; seed <= settings.scale(run_count); ++seed) {
              Regression problem(ring_size, 1, seed);
              problem.weights[0] = 0;
              const VectorXf start = VectorXf::Zero(Regression::dimension);
              auto optimizer = make_ring_optimizer(ring_size, problem, start, seed, method);
              run_rounds(optimizer, arrival_round);
              problem.weights[0] = 10;
              int rounds = scoring_period;
              while (track_max_error(optimizer, problem, scoring_period) > max_error) {
                rounds += scoring_period;
                if (rounds > max_recovery_rounds)
                  return Cells{std::format("over {}", max_recovery_rounds)};
              }
              max_rounds = std::max(max_rounds, rounds);
            }
            return Cells{std::to_string(max_rounds)};
          }};
}

Study make_gradient_spike_study(const Settings& settings) {
  return make_max_error_study(settings, "Gradient spike", [](const daho::Daho& method, int seed) {
    Regression problem(ring_size, 1, seed);
    const VectorXf start = VectorXf::Constant(Regression::dimension, 2);
    auto optimizer = make_ring_optimizer(ring_size, problem, start, seed, method);
    run_rounds(optimizer, 300);
    problem.cost_scale = 1e8F;
    optimizer.step();
    problem.cost_scale = 1;
    return track_max_error(optimizer, problem, 400);
  });
}

Study make_rare_event_study(const Settings& settings) {
  return make_max_error_study(settings, "Rare events", [](const daho::Daho& method, int seed) {
    const int robot_count = seed % 2 == 0 ? 1 : ring_size;
    const auto cost_of = [](int /*robot*/) { return RareEventCost{}; };
    auto optimizer = make_ring_optimizer(robot_count, cost_of, VectorXf::Zero(3), seed, method);
    run_rounds(optimizer, 3000);
    if (optimizer.status() == daho::Status::diverged)
      return std::numeric_limits<double>::infinity();
    return support::compute_max_error(optimizer.result().parameters,
                                      RareEventCost{}.truth.cast<double>());
  });
}

Study make_rare_gradient_study(const Settings& settings) {
  return {{"Rare gradients"}, [=](const daho::Daho& method) {
            const int averaged_rounds = settings.scale(6000);
            std::vector<double> means;
            for (const int period : {30, 100, 300}) {
              const auto cost_of = [period](int /*robot*/) { return RareGradientCost{period}; };
              auto optimizer =
                  make_ring_optimizer(ring_size, cost_of, VectorXf::Zero(1), 1, method);
              run_rounds(optimizer, 1000);
              double sum = 0;
              for (int round = 0; round < averaged_rounds; ++round) {
                optimizer.step();
                sum += optimizer.parameters(0)[0];
              }
              means.push_back(sum / averaged_rounds);
            }
            const auto [min_mean, max_mean] = std::ranges::minmax(means);
            return Cells{std::format("{:.3g} to {:.3g}", min_mean, max_mean)};
          }};
}

}  // namespace ablation
