#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "daho/core/random.hpp"
#include "random_problems.hpp"

namespace support {

/// The cost `sum(loss(a x - b)) + sum(ridge x^2) / 2 - tilt.x`, where `a` is sparse.
struct SparseModel {
  Eigen::MatrixXi columns;  ///< For each row of `a`, as a column: the indices of its entries.
  Eigen::MatrixXd entries;
  Eigen::VectorXd b;
  Loss loss = squared_loss;
  Eigen::VectorXd ridge;
  Eigen::VectorXd tilt;

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
    gradient = ridge.cwiseProduct(x) - tilt;
    double value = (gradient - tilt).dot(x) / 2;
    for (Eigen::Index row = 0; row < b.size(); ++row) {
      const auto [term, slope] = loss(predict(row, x) - b[row]);
      value += term;
      for (Eigen::Index j = 0; j < entries.rows(); ++j) {
        gradient[columns(j, row)] += slope * entries(j, row);
      }
    }
    return value;
  }

  [[nodiscard]] double predict(Eigen::Index row, const Eigen::VectorXd& x) const {
    double sum = 0;
    for (Eigen::Index j = 0; j < entries.rows(); ++j) sum += entries(j, row) * x[columns(j, row)];
    return sum;
  }
};

/// A problem whose optimum is known, because it is too large for `Problem::compute_optimum`.
struct SolvedProblem {
  Problem problem;
  Eigen::VectorXd optimum;
};

/// A family of large regressions, with correlated features and a unit for each parameter.
struct SparseFamily {
  std::string name;
  int entry_count = 8;            ///< In each row.
  double rows_per_parameter = 4;  ///< Over the whole team.
  bool is_banded = true;          ///< A row's features are consecutive, or else scattered.
  double correlation = 0.9;       ///< Of successive features in a row.
  double unit_ratio = 100;        ///< The parameters' units are log-uniform over this ratio.
  Loss loss = squared_loss;       ///< With `softplus_loss` it is a classification.
  double ridge = 0.01;            ///< For each robot, in the parameters' units.
  /// Each robot's rows start in its own range of the parameters, as on a part of a map.
  bool is_partitioned = false;

  /// All robots share a linear term, which makes the team's gradient zero at the drawn optimum.
  [[nodiscard]] SolvedProblem draw_problem(int dimension, int robot_count,
                                           std::uint64_t seed) const {
    daho::Random random(daho::hash_combine(seed, dimension, robot_count, entry_count));
    Eigen::VectorXd units(dimension);
    for (double& unit : units) unit = std::pow(unit_ratio, random.uniform(-0.5, 0.5));
    SolvedProblem result{{name, dimension},
                         units.cwiseProduct(draw_normal_matrix(dimension, 1, random))};
    std::vector<std::shared_ptr<SparseModel>> models;
    Eigen::VectorXd tilt = Eigen::VectorXd::Zero(dimension);
    Eigen::VectorXd gradient;
    for (int robot = 0; robot < robot_count; ++robot) {
      models.push_back(std::make_shared<SparseModel>(
          draw_model(robot, robot_count, units, result.optimum, random)));
      (*models.back())(result.optimum, gradient);
      tilt += gradient / robot_count;
    }
    for (const auto& model : models) {
      model->tilt = tilt;
      result.problem.costs.emplace_back(
          [model](const Eigen::VectorXd& x, Eigen::VectorXd& out) { return (*model)(x, out); });
    }
    return result;
  }

 private:
  SparseModel draw_model(int robot, int robot_count, const Eigen::VectorXd& units,
                         const Eigen::VectorXd& truth, daho::Random& random) const {
    const auto dimension = static_cast<int>(units.size());
    const auto row_count = static_cast<int>(rows_per_parameter * dimension / robot_count);
    const int range = is_partitioned ? dimension / robot_count + 1 : dimension;
    SparseModel model{
        Eigen::MatrixXi(entry_count, row_count),  Eigen::MatrixXd(entry_count, row_count),
        Eigen::VectorXd::Zero(row_count),         loss,
        ridge * units.cwiseAbs2().cwiseInverse(), Eigen::VectorXd::Zero(dimension)};
    for (int row = 0; row < row_count; ++row) {
      const int first = robot * range + random.below(range);
      double feature = random.normal();
      for (int j = 0; j < entry_count; ++j) {
        const int column = is_banded ? (first + j) % dimension : random.below(dimension);
        model.columns(j, row) = column;
        model.entries(j, row) = feature / units[column];
        feature =
            correlation * feature + std::sqrt(1 - correlation * correlation) * random.normal();
      }
      const double target = model.predict(row, truth) + random.normal();
      if (loss == softplus_loss) {
        model.entries.col(row) *= target > 0 ? -1 : 1;
      } else {
        model.b[row] = target;
      }
    }
    return model;
  }
};

/// The families of the large benchmark.
inline std::vector<SparseFamily> make_sparse_families() {
  return {{.name = "banded"},
          {.name = "scattered", .is_banded = false, .unit_ratio = 1e4},
          {.name = "map", .correlation = 0.7, .unit_ratio = 10, .is_partitioned = true},
          {.name = "logistic", .correlation = 0.7, .loss = softplus_loss, .ridge = 0.05},
          {.name = "mild", .correlation = 0.5, .unit_ratio = 10}};
}

}  // namespace support
