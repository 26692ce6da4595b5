#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>

#include "suite/task.hpp"

namespace suite {
namespace {

// Examples whose features are uniform in their ranges. The first feature rises with the example, so
// each robot sees one part of its range.
struct Table {
  using Ranges = std::vector<std::pair<double, double>>;
  using Model = std::function<double(const Eigen::VectorXd&, daho::Random&)>;

  Eigen::MatrixXf features;
  Eigen::RowVectorXf targets;

  Table(int count, const Ranges& ranges, const Model& draw_target, std::uint64_t seed)
      : features(ranges.size(), count), targets(count) {
    daho::Random random(daho::hash_combine(seed));
    for (int k = 0; k < count; ++k) {
      for (int row = 0; const auto& [low, high] : ranges) {
        const double fraction = row == 0 ? (k + 0.5) / count : random.uniform();
        features(row++, k) = static_cast<float>(std::lerp(low, high, fraction));
      }
      targets[k] = static_cast<float>(draw_target(features.col(k).cast<double>(), random));
    }
  }
};

constexpr int example_count = 4800;

// The training loss is the score, since these models do not overfit.
Task make_table_task(const Layout& layout, const Table& table, int robot_count) {
  const auto count = static_cast<int>(table.targets.size());
  return {layout.get_start(),
          layout.get_blocks(),
          {},
          split_range(count, robot_count),
          make_range(0, count)};
}

Task make_regression_network(const TaskInputs& inputs, const Table::Ranges& ranges,
                             const Table::Model& model) {
  constexpr int width = 24;
  const auto table = std::make_shared<Table>(example_count, ranges, model, inputs.seed);
  Layout layout(inputs.seed);
  const Layer first = layout.add_dense(static_cast<int>(ranges.size()), width);
  const Layer second = layout.add_dense(width, width);
  const Layer head = layout.add_dense(width, 1);
  Task task = make_table_task(layout, *table, inputs.robot_count);
  task.compute_loss = [=](Tape& tape, const Examples& examples) {
    Node& features = tape.add_input(table->features(Eigen::all, examples));
    Node& hidden = tape.apply_dense(second, tape.apply_relu(tape.apply_dense(first, features)));
    return tape.finish(tape.apply_dense(head, tape.apply_relu(hidden)),
                       [&](const auto& output, int column) {
                         return apply_squared_error(output, table->targets.col(examples[column]));
                       });
  };
  return task;
}

enum class Family : std::uint8_t { gaussian, logistic, poisson };

// The mean of the target for the linear prediction `z`, and its derivative.
std::pair<double, double> apply_inverse_link(Family family, double z) {
  if (family == Family::gaussian) return {z, 1};
  if (family == Family::poisson) return {std::exp(z), std::exp(z)};
  const double probability = 1 / (1 + std::exp(-z));
  return {probability, probability * (1 - probability)};
}

double draw_target(Family family, double mean, double noise, daho::Random& random) {
  if (family == Family::gaussian) return mean + noise * random.normal();
  if (family == Family::logistic) return random.uniform() < mean ? 1 : 0;
  int count = 0;  // Of exponential waiting times that fit in `mean`.
  while ((mean += std::log(1 - random.uniform())) > 0) ++count;
  return count;
}

// Newton's method from `x`, which holds the weights and then the intercept.
Eigen::VectorXd fit_linear_model(Family family, const Table& table, Eigen::VectorXd x) {
  constexpr int iteration_count = 12;
  Eigen::MatrixXd design = Eigen::MatrixXd::Ones(x.size(), table.targets.size());
  design.topRows(x.size() - 1) = table.features.cast<double>();
  for (int iteration = 0; iteration < iteration_count; ++iteration) {
    Eigen::VectorXd residuals = design.transpose() * x;
    Eigen::VectorXd curvatures(residuals.size());
    for (Eigen::Index k = 0; k < residuals.size(); ++k) {
      std::tie(residuals[k], curvatures[k]) = apply_inverse_link(family, residuals[k]);
      residuals[k] -= table.targets[k];
    }
    const Eigen::MatrixXd hessian = design * curvatures.asDiagonal() * design.transpose();
    x -= hessian.ldlt().solve(design * residuals);
  }
  return x;
}

double compute_scored_loss(const Task& task, const Eigen::VectorXf& x) {
  Tape tape(x, nullptr);
  return task.compute_loss(tape, task.scored_examples);
}

// A generalized linear model that starts at zero. `truth` holds the weights and then the intercept.
Task make_linear_model(const TaskInputs& inputs, Family family, const Table::Ranges& ranges,
                       const std::vector<double>& truth, double noise = 0,
                       int count = example_count) {
  const Eigen::VectorXd coefficients = Eigen::VectorXd::Map(truth.data(), std::ssize(truth));
  const auto model = [&](const Eigen::VectorXd& features, daho::Random& random) {
    const double z = features.dot(coefficients.head(features.size())) + truth.back();
    return draw_target(family, apply_inverse_link(family, z).first, noise, random);
  };
  const auto table = std::make_shared<Table>(count, ranges, model, inputs.seed);
  Layout layout(inputs.seed);
  const Layer layer = layout.add_dense(static_cast<int>(ranges.size()), 1, 0);
  Task task = make_table_task(layout, *table, inputs.robot_count);
  task.compute_loss = [=](Tape& tape, const Examples& examples) {
    Node& features = tape.add_input(table->features(Eigen::all, examples));
    return tape.finish(tape.apply_dense(layer, features),
                       [&](Eigen::Ref<Eigen::VectorXf> output, int column) {
                         const auto target = table->targets.col(examples[column]);
                         if (family == Family::gaussian) return apply_squared_error(output, target);
                         if (family == Family::logistic)
                           return apply_logistic_loss(output, target[0]);
                         const double z = output[0];
                         output[0] = static_cast<float>(std::exp(z) - target[0]);
                         return std::exp(z) - target[0] * z;
                       });
  };
  task.min_loss =
      compute_scored_loss(task, fit_linear_model(family, *table, coefficients).cast<float>());
  return task;
}

}  // namespace

// A vehicle's resistance in newtons, from its speed in m/s, its mass in kg and the road's grade.
Task make_drag_task(const TaskInputs& inputs) {
  return make_regression_network(
      inputs, {{0, 40}, {900, 2500}, {-0.05, 0.05}}, [](const auto& u, daho::Random& random) {
        return 0.4 * u[0] * u[0] + 9.81 * u[1] * (0.012 + u[2]) + 10 * random.normal();
      });
}

// A cell's voltage, from its temperature in kelvins, its charge in percent and its current in A.
Task make_battery_task(const TaskInputs& inputs) {
  return make_regression_network(inputs, {{263, 318}, {0, 100}, {0, 20}},
                                 [](const auto& u, daho::Random& random) {
                                   const double resistance = 0.01 * std::exp((298 - u[0]) / 25);
                                   return 3.5 + 0.007 * u[1] - 0.5 * std::exp(-u[1] / 10) -
                                          resistance * u[2] + 0.005 * random.normal();
                                 });
}

// A range sensor's error in mm, from the time in s, the range in m, the pressure in hPa and a tilt.
Task make_linear_task(const TaskInputs& inputs) {
  return make_linear_model(inputs, Family::gaussian, {{0, 3600}, {1, 60}, {700, 1050}, {-0.1, 0.1}},
                           {0.004, 0.5, -0.03, 80, 40}, 2);
}

// Whether a packet is lost, from the distance in m, its size in bytes, the noise in dBm and a load.
Task make_logistic_task(const TaskInputs& inputs) {
  return make_linear_model(inputs, Family::logistic, {{0, 400}, {64, 1500}, {-100, -60}, {0, 1}},
                           {0.012, 0.001, 0.08, 1.5, 2});
}

// Counts of detections, from the hour, the altitude in m and a humidity.
Task make_poisson_task(const TaskInputs& inputs) {
  return make_linear_model(inputs, Family::poisson, {{0, 24}, {0, 3000}, {0, 1}},
                           {0.06, -0.0005, 0.8, 1});
}

// About one example in 2000 is a failure.
Task make_rare_event_task(const TaskInputs& inputs) {
  return make_linear_model(inputs, Family::logistic, {{0, 100}, {-1, 1}}, {0.02, 1, -9}, 0,
                           20 * example_count);
}

// A Gaussian's mean and deviation, for precise measurements: the curvature rises 10,000-fold.
Task make_likelihood_task(const TaskInputs& inputs) {
  const auto measure = [](const auto& u, daho::Random& random) {
    return 0.7 + 0.01 * (u[0] + random.normal());
  };
  const auto table =
      std::make_shared<Table>(example_count, Table::Ranges{{-1, 1}}, measure, inputs.seed);
  Layout layout(inputs.seed);
  const Block moments = layout.add_block(2, 1, 0);
  Task task = make_table_task(layout, *table, inputs.robot_count);
  task.start[1] = 1;
  task.compute_loss = [=](Tape& tape, const Examples& examples) {
    const auto column_count = static_cast<int>(examples.size());
    std::vector<Lookup> lookups;
    for (int column = 0; column < column_count; ++column) lookups.push_back({0, column});
    return tape.finish(tape.look_up(moments, std::move(lookups), 2, column_count),
                       [&](Eigen::Ref<Eigen::VectorXf> output, int column) {
                         const double deviation = output[1];
                         const double z =
                             (output[0] - table->targets[examples[column]]) / deviation;
                         output = Eigen::Vector2d(z, 1 - z * z).cast<float>() / deviation;
                         return std::log(deviation) + z * z / 2;
                       });
  };
  const Eigen::ArrayXd values = table->targets.cast<double>();
  const double deviation = std::sqrt((values - values.mean()).square().mean());
  task.min_loss = std::log(deviation) + 0.5;
  return task;
}

}  // namespace suite
