// Runs one task of the sampled suite. Without arguments it lists the tasks, as CSV.
#include <algorithm>
#include <print>

#include "suite/experiment.hpp"
#include "suite/tasks.hpp"

int main(int argc, char** argv) {
  std::vector<std::string> names;
  if (argc == 1) std::println("task,graph,robots,batch,rounds,held_out");
  for (const suite::TaskEntry& entry : suite::task_entries) {
    names.emplace_back(entry.name);
    if (argc > 1) continue;
    std::println("{},{},{},{},{},{:d}", entry.name, entry.graph, entry.robot_count,
                 entry.batch_size, suite::round_count, entry.is_held_out);
  }
  if (argc == 1) return 0;

  std::string name = names.front();
  suite::TaskInputs inputs;
  suite::Rescaling rescaling;
  const runner::Program program{
      .name = "daho-suite",
      .description = "One small sampled task. Without arguments, it lists each task's flags.",
      .score_name = "loss",
      .higher_is_better = false,
      .defaults = {.round_count = suite::round_count},
      .flags = {{"--task", "The model and its data", &name, names},
                {"--fashion", "Directory with Fashion-MNIST", &inputs.fashion_directory},
                {"--rescale-block", "Index of a weight matrix or bias", &rescaling.block_index},
                {"--rescale-factor", "The factor on that block's units", &rescaling.factor}}};
  return runner::run_program(argc, argv, program, [&](const runner::Settings& settings) {
    inputs.robot_count = settings.robot_count;
    inputs.seed = settings.seed;
    const auto* entry = std::ranges::find(suite::task_entries, name, &suite::TaskEntry::name);
    return suite::make_experiment(entry->make_task(inputs), settings.batch_size, rescaling);
  });
}
