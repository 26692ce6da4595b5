// NIST's 27 nonlinear regressions (Statistical Reference Datasets), and their score.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <daho/daho.hpp>
#include <filesystem>
#include <format>
#include <fstream>
#include <functional>
#include <map>
#include <numbers>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "problem.hpp"

namespace support::nist {

inline constexpr int max_parameter_count = 9;

/// A dual number, for forward-mode differentiation without templates.
struct Dual {
  Dual(double constant = 0) : value(constant) {}

  double value;
  std::array<double, max_parameter_count> gradient{};
};

/// The chain rule for a function with this `value` and these partial derivatives in `a` and `b`.
inline Dual apply_chain_rule(double value, double a_slope, const Dual& a, double b_slope = 0,
                             const Dual& b = {}) {
  Dual result(value);
  for (int k = 0; k < max_parameter_count; ++k) {
    result.gradient[k] = a_slope * a.gradient[k] + b_slope * b.gradient[k];
  }
  return result;
}

// clang-format off
inline Dual operator+(const Dual& a, const Dual& b) { return apply_chain_rule(a.value + b.value, 1, a, 1, b); }
inline Dual operator-(const Dual& a, const Dual& b) { return apply_chain_rule(a.value - b.value, 1, a, -1, b); }
inline Dual operator*(const Dual& a, const Dual& b) { return apply_chain_rule(a.value * b.value, b.value, a, a.value, b); }
inline Dual operator/(const Dual& a, const Dual& b) { const double q = a.value / b.value; return apply_chain_rule(q, 1 / b.value, a, -q / b.value, b); }
inline Dual exp(const Dual& a) { const double e = std::exp(a.value); return apply_chain_rule(e, e, a); }
inline Dual log(const Dual& a) { return apply_chain_rule(std::log(a.value), 1 / a.value, a); }
inline Dual sin(const Dual& a) { return apply_chain_rule(std::sin(a.value), std::cos(a.value), a); }
inline Dual cos(const Dual& a) { return apply_chain_rule(std::cos(a.value), -std::sin(a.value), a); }
inline Dual atan(const Dual& a) { return apply_chain_rule(std::atan(a.value), 1 / (1 + a.value * a.value), a); }
inline Dual pow(const Dual& a, const Dual& b) { return exp(b * log(a)); }
inline Dual square(const Dual& a) { return a * a; }
// clang-format on

/// The prediction from the parameters `b` and the predictors `x` and, for Nelson, `x2`.
using Model = Dual (*)(const Dual* b, double x, double x2);

/// Each data set's model, by the stem of its file name.
inline std::map<std::string, Model> get_models() {
  using B = const Dual*;
  using std::numbers::pi;
  // clang-format off
  static constexpr auto compute_peak = [](B b, double x) { return b[0] * exp(-1 * square((x - b[1]) / b[2])); };
  static constexpr auto compute_wave = [](B b, const Dual& periods) { return b[0] * cos(2 * pi * periods) + b[1] * sin(2 * pi * periods); };
  const Model saturation = [](B b, double x, double) { return b[0] * (1 - exp(-x * b[1])); };
  const Model chwirut = [](B b, double x, double) { return exp(-x * b[0]) / (b[1] + b[2] * x); };
  const Model gauss = [](B b, double x, double) { return b[0] * exp(-x * b[1]) + compute_peak(b + 2, x) + compute_peak(b + 5, x); };
  const Model lanczos = [](B b, double x, double) { return b[0] * exp(-x * b[1]) + b[2] * exp(-x * b[3]) + b[4] * exp(-x * b[5]); };
  const Model cubic_ratio = [](B b, double x, double) { return (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) / (1 + x * (b[4] + x * (b[5] + x * b[6]))); };
  return {
      {"Bennett5", [](B b, double x, double) { return b[0] * pow(b[1] + x, -1 / b[2]); }},
      {"BoxBOD", saturation}, {"Misra1a", saturation},
      {"Chwirut1", chwirut}, {"Chwirut2", chwirut},
      {"DanWood", [](B b, double x, double) { return b[0] * pow(x, b[1]); }},
      {"ENSO", [](B b, double x, double) { return b[0] + compute_wave(b + 1, x / 12) + compute_wave(b + 4, x / b[3]) + compute_wave(b + 7, x / b[6]); }},
      {"Eckerle4", [](B b, double x, double) { return b[0] / b[1] * exp(-0.5 * square((x - b[2]) / b[1])); }},
      {"Gauss1", gauss}, {"Gauss2", gauss}, {"Gauss3", gauss},
      {"Hahn1", cubic_ratio}, {"Thurber", cubic_ratio},
      {"Kirby2", [](B b, double x, double) { return (b[0] + x * (b[1] + x * b[2])) / (1 + x * (b[3] + x * b[4])); }},
      {"Lanczos1", lanczos}, {"Lanczos2", lanczos}, {"Lanczos3", lanczos},
      {"MGH09", [](B b, double x, double) { return b[0] * (x * x + x * b[1]) / (x * x + x * b[2] + b[3]); }},
      {"MGH10", [](B b, double x, double) { return b[0] * exp(b[1] / (x + b[2])); }},
      {"MGH17", [](B b, double x, double) { return b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]); }},
      {"Misra1b", [](B b, double x, double) { return b[0] * (1 - 1 / square(1 + b[1] * x / 2)); }},
      {"Misra1c", [](B b, double x, double) { return b[0] * (1 - pow(1 + 2 * b[1] * x, -0.5)); }},
      {"Misra1d", [](B b, double x, double) { return b[0] * b[1] * x / (1 + b[1] * x); }},
      {"Nelson", [](B b, double x, double x2) { return b[0] - b[1] * x * exp(-x2 * b[2]); }},
      {"Rat42", [](B b, double x, double) { return b[0] / (1 + exp(b[1] - b[2] * x)); }},
      {"Rat43", [](B b, double x, double) { return b[0] * pow(1 + exp(b[1] - b[2] * x), -1 / b[3]); }},
      {"Roszman1", [](B b, double x, double) { return b[0] - b[1] * x - atan(b[2] / (x - b[3])) / pi; }},
  };
  // clang-format on
}

struct Observation {
  double y = 0;
  double x = 0;
  double x2 = 0;
};

/// A model with its observations, or with one robot's share of them.
struct Regression {
  std::string name;
  Model model;
  std::vector<Observation> rows{};
  std::array<Eigen::VectorXd, 2> starts{};
  Eigen::VectorXd certified{};

  /// Calls `consume(residual)` for each row, at the parameters `x`.
  void visit_residuals(const double* x, const auto& consume) const {
    std::array<Dual, max_parameter_count> b;
    for (int k = 0; k < certified.size(); ++k) {
      b[k].value = x[k];
      b[k].gradient[k] = 1;
    }
    for (const Observation& row : rows) consume(model(b.data(), row.x, row.x2) - row.y);
  }

  /// Half the sum of the squared residuals, and its gradient.
  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
    Dual sum;
    visit_residuals(x.data(), [&](const Dual& r) {
      sum = apply_chain_rule(sum.value + r.value * r.value / 2, 1, sum, r.value, r);
    });
    gradient = Eigen::VectorXd::Map(sum.gradient.data(), x.size());
    return sum.value;
  }
};

/// Reads `directory`/`name`.dat. Throws `std::runtime_error` if it is missing or malformed.
inline Regression read_regression(const std::filesystem::path& directory, const std::string& name,
                                  Model model) {
  constexpr int header_line_count = 60;
  const std::filesystem::path path = directory / (name + ".dat");
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  Regression regression{name, model};
  std::vector<double> values;  // For each parameter: both starts, then the certified value.
  std::string line;
  for (int line_number = 1; std::getline(file, line); ++line_number) {
    std::istringstream fields(line);
    std::string label;
    std::string separator;
    if (Observation row; line_number > header_line_count && fields >> row.y >> row.x) {
      fields >> row.x2;
      if (name == "Nelson") row.y = std::log(row.y);
      regression.rows.push_back(row);
    } else if (std::array<double, 3> v{}; fields >> label >> separator >> v[0] >> v[1] >> v[2] &&
                                          label.starts_with('b') && separator == "=") {
      values.append_range(v);
    }
  }
  const auto size = std::ssize(values) / 3;
  if (size == 0 || size > max_parameter_count || regression.rows.empty()) {
    throw std::runtime_error(
        std::format("{} has {} parameters and {} rows, expected 1 to {} and at least 1",
                    path.string(), size, regression.rows.size(), max_parameter_count));
  }
  const auto table = Eigen::MatrixXd::Map(values.data(), 3, size);
  regression.starts = {table.row(0), table.row(1)};
  regression.certified = table.row(2);
  // Some copies certify b1 + 1, which belongs to another branch of the arctangent.
  if (name == "Roszman1") regression.certified[0] = std::fmod(regression.certified[0], 1);
  return regression;
}

/// The final state of a solver.
struct Solution {
  std::vector<Eigen::VectorXd> parameters;  ///< One for each robot.
  bool is_converged = false;                ///< The solver's own status.
  int round_count = 0;
};

using Solver = std::function<Solution(const Regression&, const Eigen::VectorXd& start)>;

/// How the rows are assigned to the robots.
enum class Split : std::uint8_t { contiguous, interleaved };

/// Runs `method` on a ring of 4.
inline Solver make_ring_solver(const daho::Daho& method, Split split,
                               int max_rounds = daho::Options{}.max_rounds) {
  return [=](const Regression& regression, const Eigen::VectorXd& start) {
    constexpr std::size_t robot_count = 4;
    std::vector<Regression> shares(robot_count, regression);
    for (Regression& share : shares) share.rows.clear();
    const std::size_t row_count = regression.rows.size();
    for (std::size_t i = 0; i < row_count; ++i) {
      const auto robot = split == Split::contiguous ? i * robot_count / row_count : i % robot_count;
      shares[robot].rows.push_back(regression.rows[i]);
    }
    const Problem problem{
        regression.name, static_cast<int>(start.size()), {shares.begin(), shares.end()}};
    daho::Optimizer<Eigen::VectorXd> optimizer(daho::Graph::ring(robot_count), problem, start,
                                               {.max_rounds = max_rounds, .threads = 1}, method);
    while (optimizer.step()) continue;
    const auto result = optimizer.result();
    return Solution{result.parameters, result.status == daho::Status::converged, result.rounds};
  };
}

/// A solver's results from both starts of every regression.
struct Score {
  int run_count = 0;
  int solved_count = 0;     ///< Runs with four correct digits in every parameter of every robot.
  int converged_count = 0;  ///< Solved runs whose status is `converged`.
  double median_round_count = 0;  ///< Over all runs.
  std::string unsolved_runs{};    ///< Each as name/start, separated by spaces.
};

/// Runs `solver` on the 27 files in `directory`.
inline Score compute_score(const std::filesystem::path& directory, const Solver& solver) {
  constexpr double max_relative_error = 1e-4;
  Score score;
  std::vector<int> round_counts;
  for (const auto& [name, model] : get_models()) {
    const Regression regression = read_regression(directory, name, model);
    for (const int start : {0, 1}) {
      const Solution solution = solver(regression, regression.starts[start]);
      const bool is_solved = std::ranges::all_of(solution.parameters, [&](const auto& x) {
        return ((x.array() / regression.certified.array() - 1).abs() < max_relative_error).all();
      });
      ++score.run_count;
      score.solved_count += is_solved;
      score.converged_count += is_solved && solution.is_converged;
      if (!is_solved) score.unsolved_runs += std::format("{}/{} ", name, start + 1);
      round_counts.push_back(solution.round_count);
    }
  }
  std::ranges::sort(round_counts);
  const int middle = score.run_count / 2;
  score.median_round_count = (round_counts[middle - 1] + round_counts[middle]) / 2.0;
  return score;
}

}  // namespace support::nist
