#include "network_studies.hpp"

#include <cstdint>
#include <daho/daho.hpp>
#include <format>
#include <functional>
#include <memory>
#include <utility>
#include <variant>

#include "mnist/digits.hpp"
#include "runner/topology.hpp"
#include "suite/experiment.hpp"
#include "suite/tasks.hpp"

namespace ablation {
namespace {

constexpr std::uint64_t first_seed = 140;
constexpr int holdout_image_count = 10'000;  // Training images that are used only for scoring.
constexpr int scored_robot_stride = 4;  // Scoring every robot would take a quarter of the time.

// An experiment with one seed, on its graph.
struct Instance {
  std::shared_ptr<runner::Experiment> experiment;
  daho::Graph graph;
  std::uint64_t seed;
};

// The mean score in each of `rounds`.
Eigen::ArrayXd train(const Instance& instance, const daho::Daho& method,
                     const std::vector<int>& rounds) {
  runner::Experiment& experiment = *instance.experiment;
  daho::Optimizer optimizer(
      instance.graph, [&](int robot) { return experiment.make_cost(robot); },
      experiment.get_initial_parameters(), {.threads = 1, .seed = instance.seed}, method);
  Eigen::ArrayXd scores = Eigen::ArrayXd::Zero(std::ssize(rounds));
  for (Eigen::Index k = 0; k < scores.size(); ++k) {
    while (optimizer.progress().round < rounds[k] && optimizer.step()) continue;
    int scored_count = 0;
    for (int robot = 0; robot < optimizer.size(); robot += scored_robot_stride, ++scored_count) {
      scores[k] += experiment.compute_score(optimizer.parameters(robot));
    }
    scores[k] /= scored_count;
  }
  return scores;
}

// A study that trains on each seed, with a column for each of `rounds`. It loads the data once.
Study make_training_study(const Settings& settings, Cells headers,
                          std::function<Instance(std::uint64_t seed)> make_instance,
                          std::vector<int> rounds) {
  return {std::move(headers),
          [=, instances = std::vector<Instance>()](const daho::Daho& method) mutable {
            Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(std::ssize(rounds));
            for (int k = 0; k < settings.seed_count; ++k) {
              if (k == std::ssize(instances)) instances.push_back(make_instance(first_seed + k));
              sums += train(instances[k], method, rounds);
            }
            Cells cells;
            for (const double sum : sums)
              cells.push_back(std::format("{:.3g}", sum / settings.seed_count));
            return cells;
          }};
}

}  // namespace

Study make_mnist_study(const Settings& settings) {
  const std::vector rounds{settings.scale(150), settings.scale(300)};
  const auto make_instance = [directory = settings.mnist_directory](std::uint64_t seed) {
    const runner::Settings flags{.seed = seed};
    const mnist::DataSettings data{.directory = directory, .holdout = holdout_image_count};
    return Instance{std::make_shared<mnist::Digits>(flags, data),
                    daho::Graph::ring(flags.robot_count), seed};
  };
  return make_training_study(
      settings, {std::format("Round {}", rounds[0]), std::format("Round {}", rounds[1])},
      make_instance, rounds);
}

std::vector<Study> make_suite_studies(const Settings& settings) {
  std::vector<Study> studies;
  for (const suite::TaskEntry& entry : suite::task_entries) {
    if (entry.is_held_out) continue;
    const auto make_instance = [entry, directory = settings.fashion_directory](std::uint64_t seed) {
      const std::shared_ptr experiment = suite::make_experiment(
          entry.make_task({entry.robot_count, seed, directory}), entry.batch_size, {});
      runner::Settings flags{.graph = std::string(entry.graph), .robot_count = entry.robot_count};
      std::optional<daho::Graph> graph = runner::make_sized_graph(flags);
      if (!graph) graph = std::get<daho::Graph>(runner::make_named_graph(flags, *experiment));
      return Instance{experiment, *graph, seed};
    };
    studies.push_back(make_training_study(settings, {std::string(entry.name)}, make_instance,
                                          {settings.scale(suite::round_count)}));
  }
  return studies;
}

}  // namespace ablation
