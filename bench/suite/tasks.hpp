#pragma once

#include <array>
#include <string_view>

#include "suite/task.hpp"

namespace suite {

/// A task with its team and its length.
struct TaskEntry {
  std::string_view name;
  Task (*make_task)(const TaskInputs&);
  std::string_view graph;
  int robot_count;
  int batch_size;
  bool is_held_out;  ///< No parameter of default DAHO may be chosen on this task.
};

inline constexpr int round_count = 300;

inline constexpr std::array task_entries{
    TaskEntry{"feature-grid", make_feature_grid_task, "ring", 8, 128, false},
    TaskEntry{"transformer", make_transformer_task, "ring", 6, 4, false},
    TaskEntry{"group-norm", make_group_norm_task, "ring", 10, 16, false},
    TaskEntry{"autoencoder", make_autoencoder_task, "ring", 10, 16, false},
    TaskEntry{"embeddings", make_embedding_task, "complete", 6, 32, false},
    TaskEntry{"fine-tuning", make_fine_tuning_task, "grid:2x4", 8, 16, false},
    TaskEntry{"raw-drag", make_drag_task, "path", 4, 32, false},
    TaskEntry{"linear", make_linear_task, "path", 6, 16, false},
    TaskEntry{"rare-events", make_rare_event_task, "ring", 6, 32, false},
    TaskEntry{"likelihood", make_likelihood_task, "ring", 4, 16, false},
    TaskEntry{"batch-norm", make_batch_norm_task, "complete", 8, 32, true},
    TaskEntry{"recurrent", make_recurrent_task, "path", 6, 16, true},
    TaskEntry{"raw-battery", make_battery_task, "ring", 6, 32, true},
    TaskEntry{"logistic", make_logistic_task, "complete", 8, 16, true},
    TaskEntry{"poisson", make_poisson_task, "star", 6, 16, true},
};

}  // namespace suite
