#include "suite/experiment.hpp"

#include <format>

#include "runner/check_flag.hpp"

namespace suite {
namespace {

class TaskExperiment final : public runner::Experiment {
 public:
  TaskExperiment(Task task, int batch_size, const Rescaling& rescaling)
      : task_(std::move(task)),
        batch_size_(batch_size),
        factor_(static_cast<float>(rescaling.factor)) {
    runner::check_flag(
        rescaling.block_index >= 0 && rescaling.block_index < std::ssize(task_.blocks),
        "--rescale-block", rescaling.block_index, std::format("0 to {}", task_.blocks.size() - 1));
    runner::check_flag(factor_ > 0, "--rescale-factor", factor_, "a positive number");
    rescaled_block_ = task_.blocks[rescaling.block_index];
    for (const Examples& examples : task_.training_examples) example_count_ += std::ssize(examples);
  }

  [[nodiscard]] Eigen::VectorXf get_initial_parameters() const override {
    Eigen::VectorXf start = task_.start;
    get_rescaled_segment(start) *= factor_;
    return start;
  }

  [[nodiscard]] daho::SampledCost<float> make_cost(int robot) override {
    return daho::SampledCost<float>(Cost{this, &task_.training_examples.at(robot)});
  }

  [[nodiscard]] double compute_score(const Eigen::VectorXf& x) const override {
    return compute_loss(x, nullptr, task_.scored_examples) - task_.min_loss;
  }

 private:
  struct Cost {
    const TaskExperiment* experiment;
    const Examples* examples;

    [[nodiscard]] Examples sample(std::uint64_t key) const {
      daho::Random random(key);
      Examples batch(experiment->batch_size_);
      for (int& example : batch) example = (*examples)[random.below(examples->size())];
      return batch;
    }

    double operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                      const Examples& batch) const {
      return experiment->compute_loss(x, &gradient, batch);
    }

    // The robot's examples, over the team's mean number.
    [[nodiscard]] double weight() const {
      return static_cast<double>(examples->size() * experiment->task_.training_examples.size()) /
             static_cast<double>(experiment->example_count_);
    }
  };

  [[nodiscard]] Eigen::VectorBlock<Eigen::VectorXf> get_rescaled_segment(Eigen::VectorXf& x) const {
    return x.segment(rescaled_block_.offset, rescaled_block_.size());
  }

  double compute_loss(Eigen::VectorXf x, Eigen::VectorXf* gradient,
                      const Examples& examples) const {
    get_rescaled_segment(x) /= factor_;
    Tape tape(x, gradient);
    const double loss = task_.compute_loss(tape, examples);
    if (gradient != nullptr) get_rescaled_segment(*gradient) /= factor_;
    return loss;
  }

  Task task_;
  int batch_size_;
  float factor_;
  Block rescaled_block_;
  std::ptrdiff_t example_count_ = 0;
};

}  // namespace

std::unique_ptr<runner::Experiment> make_experiment(Task task, int batch_size,
                                                    const Rescaling& rescaling) {
  return std::make_unique<TaskExperiment>(std::move(task), batch_size, rescaling);
}

}  // namespace suite
