#include "mapping/experiment.hpp"

#include <cmath>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mapping/online_cost.hpp"
#include "mapping/render.hpp"
#include "runner/parallel.hpp"

namespace mapping {
namespace {

// DiNNO's code sums the mean losses of 25 batches, and the published scores follow it.
constexpr double score_scale = 25;
constexpr double published_radio_range = 1500;  // in published pixels

class MappingExperiment : public runner::Experiment {
 public:
  MappingExperiment(runner::Settings settings, Scenario scenario)
      : settings_(std::move(settings)),
        checksums_(std::move(scenario.checksums)),
        plan_(std::move(scenario.plan)),
        scans_(scenario.loops.size()),
        validation_(Scans(plan_, std::move(scenario.validation)).get_all_points()) {
    runner::parallel_for(settings_.robot_count, settings_.thread_count, [&](int robot) {
      scans_[robot] = Scans(plan_, std::move(scenario.loops[robot]));
    });
  }

  [[nodiscard]] Eigen::VectorXf get_initial_parameters() const override {
    return make_initial_parameters(daho::hash_combine(settings_.seed));
  }

  [[nodiscard]] daho::SampledCost<float> make_cost(int robot) override {
    return daho::SampledCost<float>(OnlineCost(scans_[robot], settings_.batch_size));
  }

  [[nodiscard]] double compute_score(const Eigen::VectorXf& x) const override {
    return score_scale * compute_cross_entropy(x, validation_.inputs, validation_.labels);
  }

  [[nodiscard]] runner::DataChecksums compute_data_checksums() const override { return checksums_; }

  [[nodiscard]] Points get_positions(int round) const override {
    Points points;
    for (const Scans& scans : scans_) {
      points.push_back(
          scans.get_poses()[ScanWindow(round, static_cast<int>(scans.get_poses().size())).last]);
    }
    return points;
  }

  void render_result(const runner::Models& models,
                     const std::filesystem::path& image_path) override {
    const Eigen::VectorXf single_robot_parameters =
        runner::train_single_robot(runner::Task::mapping, settings_, *this);
    render_maps(plan_, scans_, models.front(), single_robot_parameters).save_png(image_path);
  }

 private:
  runner::Settings settings_;
  runner::DataChecksums checksums_;
  FloorPlan plan_;
  std::vector<Scans> scans_;
  Samples validation_;
};

}  // namespace

std::unique_ptr<runner::Experiment> make_experiment(runner::Settings& settings,
                                                    const ScenarioFiles& files) {
  Scenario scenario = load_scenario(
      files, settings.is_robot_count_explicit ? std::optional(settings.robot_count) : std::nullopt);
  if (scenario.coverage_fraction) {
    std::cout << "With --walls " << files.walls << ", the planned paths reach "
              << std::lround(100 * *scenario.coverage_fraction) << "% of the free space.\n";
  }
  settings.robot_count = static_cast<int>(scenario.loops.size());
  if (settings.graph == "radio") {
    settings.graph =
        "radius:" + std::to_string(std::lround(published_radio_range * scenario.plan.get_scale()));
  }
  return std::make_unique<MappingExperiment>(settings, std::move(scenario));
}

}  // namespace mapping
