#pragma once

// The runs whose checkpoints are stored in this directory. It uses only the interface that every
// release has, since generate.cpp is built against old ones too.

#include <algorithm>
#include <cstdint>
#include <daho/daho.hpp>
#include <functional>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "new_method/extra.hpp"

namespace stored {

inline constexpr int parameter_count = 3;

inline double get_curvature(int robot, int k) { return (1 + (3 * robot + 5 * k) % 7) / 4.0; }
inline double get_center(int robot, int k) { return 1 + (robot + 1) * (k + 2) % 5; }

/// A separable quadratic, whose state is the number of its evaluations.
template <class Scalar>
struct CountingCost {
  int robot;
  std::int64_t* evaluation_count;

  double operator()(const daho::Vector<Scalar>& x, daho::Vector<Scalar>& gradient,
                    double noise = 0) const {
    ++*evaluation_count;
    double value = 0;
    for (int k = 0; k < parameter_count; ++k) {
      const double offset = x[k] - get_center(robot, k) - noise;
      gradient[k] = static_cast<Scalar>(get_curvature(robot, k) * offset);
      value += get_curvature(robot, k) * offset * offset / 2;
    }
    return value;
  }

  void visit(auto& v) { v(*evaluation_count); }
};

template <class Scalar>
struct SampledCountingCost : CountingCost<Scalar> {
  static double sample(std::uint64_t key) { return (daho::Random(key).uniform() - 0.5) / 8; }
};

/// The interface that an `Optimizer` and a team of `Robot`s share here.
class Run {
 public:
  explicit Run(int robot_count) : evaluation_counts_(robot_count) {}
  virtual ~Run() = default;

  virtual bool step() = 0;
  virtual void save(const std::string& prefix, const std::string& note) = 0;
  virtual std::string load(const std::string& prefix) = 0;
  [[nodiscard]] virtual daho::Progress get_progress(int robot) const = 0;
  [[nodiscard]] virtual daho::Receipts get_receipts(int /*robot*/) const { return {}; }
  [[nodiscard]] virtual Eigen::VectorXd get_answer(int robot) const = 0;
  [[nodiscard]] virtual Eigen::VectorXd get_iterate(int robot) const = 0;

  /// The largest relative error in a robot's answer, against the closed-form optimum.
  [[nodiscard]] double compute_error() const {
    double error = 0;
    for (int k = 0; k < parameter_count; ++k) {
      double weighted_sum = 0, curvature = 0;
      for (int i = 0; i < std::ssize(evaluation_counts_); ++i) {
        weighted_sum += get_curvature(i, k) * get_center(i, k);
        curvature += get_curvature(i, k);
      }
      for (int i = 0; i < std::ssize(evaluation_counts_); ++i) {
        error = std::max(error, std::abs(get_answer(i)[k] * curvature / weighted_sum - 1));
      }
    }
    return error;
  }

  /// Every answer, iterate, cost state and counter, without rounding.
  [[nodiscard]] std::string format_state() const {
    std::ostringstream out;
    out << std::hexfloat;
    for (int i = 0; i < std::ssize(evaluation_counts_); ++i) {
      for (const double value : get_answer(i)) out << value << ' ';
      for (const double value : get_iterate(i)) out << value << ' ';
      const daho::Progress progress = get_progress(i);
      out << evaluation_counts_[i] << ' ' << progress.round << ' ' << progress.exchanges << ' '
          << progress.bytes << ' ' << progress.gradients << ' ' << progress.cost << ' '
          << get_receipts(i) << '\n';
    }
    return out.str();
  }

 protected:
  std::vector<std::int64_t> evaluation_counts_;
};

/// Three simulated robots on a path.
template <class Scalar>
class OptimizerRun final : public Run {
 public:
  OptimizerRun(const auto& make_cost, const daho::Options& options, const auto& method)
      : Run(3),
        optimizer_(
            daho::Graph::path(3), [&](int i) { return make_cost(i, &evaluation_counts_[i]); },
            daho::Vector<Scalar>::Zero(parameter_count).eval(), options, method) {}

  bool step() override { return optimizer_.step(); }
  void save(const std::string& prefix, const std::string& note) override {
    optimizer_.save(prefix + ".daho", note);
  }
  std::string load(const std::string& prefix) override { return optimizer_.load(prefix + ".daho"); }
  [[nodiscard]] daho::Progress get_progress(int /*robot*/) const override {
    return optimizer_.progress();
  }
  [[nodiscard]] Eigen::VectorXd get_answer(int robot) const override {
    return optimizer_.parameters(robot).template cast<double>();
  }
  [[nodiscard]] Eigen::VectorXd get_iterate(int robot) const override {
    return optimizer_.iterate(robot).template cast<double>();
  }

 private:
  daho::Optimizer<daho::Vector<Scalar>> optimizer_;
};

/// Two `Robot`s. Between steps, robot 1 holds both an unread and an early message from robot 0.
template <class Scalar>
class RobotRun final : public Run {
 public:
  RobotRun(const auto& make_cost, const daho::Options& options, const auto& method) : Run(2) {
    for (int i = 0; i < 2; ++i) {
      robots_.emplace_back(i, 2, make_cost(i, &evaluation_counts_[i]),
                           daho::Vector<Scalar>::Zero(parameter_count).eval(), options, method);
    }
    robots_[1].receive(robots_[0].message_for(1));
    step_first_robot();
  }

  bool step() override {
    const bool is_second_running = robots_[1].step();
    return step_first_robot() || is_second_running;
  }
  void save(const std::string& prefix, const std::string& note) override {
    robots_[0].save(prefix + "-0.daho");
    robots_[1].save(prefix + "-1.daho", note);
  }
  std::string load(const std::string& prefix) override {
    robots_[0].load(prefix + "-0.daho");
    return robots_[1].load(prefix + "-1.daho");
  }
  [[nodiscard]] daho::Progress get_progress(int robot) const override {
    return robots_[robot].progress();
  }
  [[nodiscard]] daho::Receipts get_receipts(int robot) const override {
    return robots_[robot].receipts();
  }
  [[nodiscard]] Eigen::VectorXd get_answer(int robot) const override {
    return robots_[robot].parameters().template cast<double>();
  }
  [[nodiscard]] Eigen::VectorXd get_iterate(int robot) const override {
    return robots_[robot].iterate().template cast<double>();
  }

 private:
  bool step_first_robot() {
    robots_[0].receive(robots_[1].message_for(0));
    const bool is_running = robots_[0].step();
    robots_[1].receive(robots_[0].message_for(1));
    return is_running;
  }

  std::vector<daho::Robot<daho::Vector<Scalar>>> robots_;
};

// A cost this small has a perturbation test only in version 1, which has no Newton method.
enum class SavePoint : std::uint8_t { mid_run, perturbation_test, converged };

struct Scenario {
  std::string name;
  double max_final_error;
  SavePoint save_point;
  std::function<std::unique_ptr<Run>()> make_run;
};

inline constexpr int mid_run_round = 12;
inline const daho::Options reliable_options{.max_rounds = 400};
inline const daho::Options delayed_options{.max_rounds = 1500, .network = {.delay = 2}};

template <template <class> class Driver, class Scalar, bool IsSampled, class Method = daho::Daho>
Scenario make_scenario(const std::string& name, double max_final_error,
                       const daho::Options& options, const Method& method = {},
                       SavePoint save_point = SavePoint::mid_run) {
  using Cost = std::conditional_t<IsSampled, SampledCountingCost<Scalar>, CountingCost<Scalar>>;
  const auto make_cost = [](int robot, std::int64_t* count) {
    return Cost{CountingCost<Scalar>{robot, count}};
  };
  return {name, max_final_error, save_point,
          [=] { return std::make_unique<Driver<Scalar>>(make_cost, options, method); }};
}

/// Default DAHO, or a `method` with the same name and constants, under both drivers.
template <class Method = daho::Daho>
std::vector<Scenario> make_daho_scenarios(const Method& method = {}) {
  using enum SavePoint;
  std::vector<Scenario> scenarios;
  const auto add_scenarios = [&]<template <class> class Driver>(const std::string& name,
                                                                const daho::Options& options) {
    for (const auto& [suffix, point] :
         {std::pair{"", mid_run}, {"-perturbed", perturbation_test}, {"-converged", converged}}) {
      scenarios.push_back(make_scenario<Driver, double, false>(name + "-double" + suffix, 1e-8,
                                                               options, method, point));
    }
    scenarios.push_back(
        make_scenario<Driver, float, false>(name + "-float", 1e-3, options, method));
    scenarios.push_back(
        make_scenario<Driver, double, true>(name + "-sampled-double", 5e-3, options, method));
    scenarios.push_back(
        make_scenario<Driver, float, true>(name + "-sampled-float", 5e-3, options, method));
  };
  add_scenarios.template operator()<OptimizerRun>("optimizer", delayed_options);
  add_scenarios.template operator()<RobotRun>("robot", reliable_options);
  return scenarios;
}

/// A user's own method.
template <class Method = Extra>
std::vector<Scenario> make_extra_scenarios(const Method& method = {}) {
  return {make_scenario<OptimizerRun, double, false>("extra", 1e-8, reliable_options, method),
          make_scenario<RobotRun, double, false>("robot-extra", 1e-8, reliable_options, method)};
}

/// The error bounds are each baseline's own bias, with these constants and this network.
inline std::vector<Scenario> make_baseline_scenarios() {
  const auto make_baseline = [](const char* name, double max_error, const daho::Options& options,
                                const auto& method) {
    return make_scenario<OptimizerRun, double, false>(name, max_error, options, method);
  };
  return {
      make_baseline("admm", 1e-5, delayed_options, daho::Admm{}),
      make_baseline("dinno", 1e-2, reliable_options,
                    daho::Dinno{.rate = 0.1, .schedule_rounds = 400}),
      make_baseline("dlas-r-ftc", 1e-8, reliable_options, daho::DlasRFtc{}),
      make_baseline("dlbfgs", 0.2, reliable_options, daho::Dlbfgs{}),
      make_baseline("dsgd", 0.1, delayed_options, daho::Averaged<daho::Dsgd>{{.step_size = 0.02}}),
      make_baseline("dsgt", 1e-8, reliable_options, daho::Dsgt{.step_size = 0.1}),
      make_baseline("nids", 1e-8, reliable_options, daho::Nids{.step_size = 0.2}),
      make_baseline("paper-daho", 1e-2, reliable_options, daho::PaperDaho{})};
}

inline std::vector<Scenario> make_all_scenarios() {
  std::vector<Scenario> scenarios = make_daho_scenarios();
  scenarios.append_range(make_extra_scenarios());
  scenarios.append_range(make_baseline_scenarios());
  return scenarios;
}

/// The peak error and the last round of a run, from its save point.
struct Continuation {
  double peak_error = 0;
  int final_round = 0;
};

inline Continuation run_to_end(Run& run) {
  double peak_error = run.compute_error();
  while (run.step()) peak_error = std::max(peak_error, run.compute_error());
  return {peak_error, run.get_progress(0).round};
}

}  // namespace stored
