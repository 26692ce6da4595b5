// Whole rounds of the digits experiment, and how much of each is spent outside the costs.
#include <atomic>
#include <chrono>
#include <exception>
#include <format>
#include <numeric>

#include "mnist/cost.hpp"
#include "mnist/digits.hpp"
#include "mnist/network.hpp"
#include "runner/methods.hpp"
#include "speed.hpp"

namespace speed {
namespace {

using Clock = std::chrono::steady_clock;
using CostFactory = std::function<daho::SampledCost<float>(int)>;

// Adds the time of each evaluation, drawing its batch included, to `cost_ticks`.
struct TimedCost {
  daho::SampledCost<float> cost;
  std::atomic<Clock::rep>* cost_ticks;

  bool sample(std::uint64_t key) {
    cost.seed(key);
    cost.sample();
    return true;
  }

  double operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient, bool /*batch*/) {
    const Clock::time_point begin = Clock::now();
    const double value = cost(x, gradient);
    *cost_ticks += (Clock::now() - begin).count();
    return value;
  }
};

// A thread that waits for another counts against the optimizer.
void time_rounds(State& state, const runner::Settings& settings, const CostFactory& cost_of) {
  std::atomic<Clock::rep> cost_ticks = 0;
  runner::Optimizer optimizer = runner::make_optimizer(
      {.task = runner::Task::mnist,
       .graph = settings.graph == "ring" ? daho::Graph::ring(digits_robot_count)
                                         : daho::Graph::complete(digits_robot_count),
       .cost_of =
           [&](int i) { return daho::SampledCost<float>(TimedCost{cost_of(i), &cost_ticks}); },
       .start = mnist::make_initial_parameters(1),
       .options = {.threads = settings.thread_count}},
      settings);
  const Clock::time_point begin = Clock::now();
  for ([[maybe_unused]] auto iteration : state) optimizer.step();
  const auto total_ticks =
      static_cast<double>(settings.thread_count * (Clock::now() - begin).count());
  state.counters["optimizer_share"] = 1 - static_cast<double>(cost_ticks) / total_ticks;
  if (optimizer.status() == daho::Status::diverged) state.SkipWithError("the run diverged");
}

void time_initial_rounds(State& state, const runner::Settings& settings) {
  static const mnist::Images images = make_random_images(6000);
  time_rounds(state, settings, [&](int robot) {
    std::vector<int> image_indices(images.size() / digits_robot_count);
    std::ranges::iota(image_indices, robot * static_cast<int>(image_indices.size()));
    return daho::SampledCost<float>(mnist::Cost(images, image_indices, settings.batch_size, 1));
  });
}

// A round's time depends on its phase, and the phases depend on the data.
void time_mnist_run(State& state, const runner::Settings& settings,
                    const std::string& directory) try {
  mnist::Digits digits(settings, {.directory = directory});
  time_rounds(state, settings, [&](int robot) { return digits.make_cost(robot); });
} catch (const std::exception& error) {
  state.SkipWithError(error.what());
}

}  // namespace

void register_round_benchmarks(const std::filesystem::path& mnist_directory) {
  for (const char* method : {"daho", "daho-paper", "daho-hard-switch", "mlbfgs", "dadmm", "dinno",
                             "dsgd", "dsgt", "dlbfgs", "nids", "dlas-r-ftc", "centralized"}) {
    register_benchmark(
        [=](State& state) { time_initial_rounds(state, {.method = method, .thread_count = 1}); },
        std::format("round/{}", method))
        ->Iterations(40);
  }
  for (const std::string graph : {"ring", "complete"}) {
    for (const int threads : {1, 2}) {
      register_benchmark(
          [=](State& state) {
            time_mnist_run(state, {.graph = graph, .thread_count = threads}, mnist_directory);
          },
          std::format("run/{}/threads:{}", graph, threads))
          ->Iterations(1600);
    }
  }
}

}  // namespace speed
