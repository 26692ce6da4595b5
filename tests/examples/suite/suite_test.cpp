#include <filesystem>

#include "suite/experiment.hpp"
#include "suite/tasks.hpp"
#include "support/catch.hpp"

TEST_CASE("each task of the suite has the gradient of its loss") {
  const suite::TaskInputs inputs{.robot_count = 4, .seed = 1};
  if (!std::filesystem::exists(inputs.fashion_directory)) {
    WARN("Skipped: Fashion-MNIST is not installed");
    return;
  }
  for (const suite::TaskEntry& entry : suite::task_entries) {
    CAPTURE(entry.name);
    const auto experiment = suite::make_experiment(entry.make_task(inputs), 8, {0, 2});
    daho::SampledCost<float> cost = experiment->make_cost(1);
    const Eigen::VectorXf x = experiment->get_initial_parameters();
    Eigen::VectorXf gradient, unused;
    cost.sample();
    // A step along the gradient that changes the loss by a thousandth, on either side.
    const double change = 1e-3 * cost(x, gradient);
    const Eigen::VectorXf step = static_cast<float>(change / gradient.squaredNorm()) * gradient;
    CHECK(cost(x + step, unused) - cost(x - step, unused) == Approx(2 * change).epsilon(0.02));
  }
}
