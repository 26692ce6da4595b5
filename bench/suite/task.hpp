#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "suite/tape.hpp"

namespace suite {

/// Indices of examples.
using Examples = std::vector<int>;

/// A model with its data.
struct Task {
  Eigen::VectorXf start;
  std::vector<Block> blocks;
  /// The mean loss of some examples.
  std::function<double(Tape&, const Examples&)> compute_loss;
  std::vector<Examples> training_examples;  ///< For each robot.
  Examples scored_examples;
  double min_loss = 0;  ///< Of the scored examples, where it is known. The score is the excess.
};

/// What a task is built from.
struct TaskInputs {
  int robot_count = 0;
  std::uint64_t seed = 0;  ///< Of the start and of the synthetic data.
  std::string fashion_directory = "/usr/share/datasets/fashion-mnist";
};

/// The examples from `first` up to `end`.
Examples make_range(int first, int end);

/// Divides the examples below `count` into `robot_count` consecutive ranges.
std::vector<Examples> split_range(int count, int robot_count);

// On Fashion-MNIST at half its resolution.
Task make_group_norm_task(const TaskInputs& inputs);
Task make_batch_norm_task(const TaskInputs& inputs);
Task make_fine_tuning_task(const TaskInputs& inputs);
Task make_autoencoder_task(const TaskInputs& inputs);

// On synthetic text.
Task make_transformer_task(const TaskInputs& inputs);
Task make_recurrent_task(const TaskInputs& inputs);

// With tables of which a batch uses few entries.
Task make_feature_grid_task(const TaskInputs& inputs);
Task make_embedding_task(const TaskInputs& inputs);

// On features in physical units.
Task make_drag_task(const TaskInputs& inputs);
Task make_battery_task(const TaskInputs& inputs);
Task make_linear_task(const TaskInputs& inputs);
Task make_logistic_task(const TaskInputs& inputs);
Task make_poisson_task(const TaskInputs& inputs);
Task make_rare_event_task(const TaskInputs& inputs);
Task make_likelihood_task(const TaskInputs& inputs);

}  // namespace suite
