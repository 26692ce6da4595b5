#pragma once

#include <memory>

#include "runner/experiment.hpp"
#include "suite/task.hpp"

namespace suite {

/// A change of units: the parameters of one block are multiplied by `factor`, in the start too.
struct Rescaling {
  int block_index = 0;
  double factor = 1;
};

/// Runs `task` with batches of `batch_size`. The score is the scored examples' loss.
std::unique_ptr<runner::Experiment> make_experiment(Task task, int batch_size,
                                                    const Rescaling& rescaling);

}  // namespace suite
