#include <atomic>
#include <chrono>
#include <daho/daho.hpp>
#include <stdexcept>
#include <thread>

#include "support/catch.hpp"
#include "support/problems.hpp"
#include "support/quadratic_costs.hpp"
#include "support/results.hpp"

namespace {

// Makes a cost slow enough to run in parallel, and records whether a worker thread called it.
struct ThreadRecorder {
  std::thread::id caller_id = std::this_thread::get_id();
  std::atomic<bool> has_worker_run = false;
  bool throws_on_worker = false;
  bool waits_for_worker = false;

  void record_call() {
    // On a busy machine, a worker needs time to be scheduled before the caller finishes the loop.
    std::this_thread::sleep_for(
        std::chrono::microseconds(waits_for_worker && !has_worker_run ? 5000 : 50));
    if (std::this_thread::get_id() == caller_id) return;
    has_worker_run = true;
    if (throws_on_worker) throw std::range_error("from a worker");
  }
};

struct RecordedCost : support::NoisyQuadraticCost {
  ThreadRecorder* recorder;

  float sample(std::uint64_t key) {
    recorder->record_call();
    return NoisyQuadraticCost::sample(key);
  }
};

daho::Optimizer<Eigen::VectorXd> make_recorded_deterministic(ThreadRecorder& recorder,
                                                             const daho::Options& options) {
  const support::Problem problem = support::make_least_squares_problem(6);
  const auto cost_of = [&](int robot) {
    return [&recorder, cost = problem(robot)](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
      recorder.record_call();
      return cost(x, gradient);
    };
  };
  return {daho::Graph::ring(6), cost_of, problem.get_start(), options};
}

daho::Optimizer<Eigen::VectorXf> make_recorded_sampled(ThreadRecorder& recorder,
                                                       const daho::Options& options) {
  const auto cost_of = [&](int robot) {
    return RecordedCost{support::make_noisy_cost(robot), &recorder};
  };
  return {daho::Graph::complete(6), cost_of, Eigen::VectorXf::Zero(2), options};
}

void check_threads_agree(const auto& make_optimizer, const daho::Network& network) {
  ThreadRecorder serial_recorder;
  ThreadRecorder threaded_recorder;
  auto serial =
      make_optimizer(serial_recorder, {.max_rounds = 40, .threads = 1, .network = network});
  auto threaded =
      make_optimizer(threaded_recorder, {.max_rounds = 40, .threads = 2, .network = network});
  threaded_recorder.waits_for_worker = true;
  while (serial.step()) continue;
  while (threaded.step()) continue;
  CHECK_FALSE(serial_recorder.has_worker_run);
  CHECK(threaded_recorder.has_worker_run);
  CHECK(support::are_identical(serial.result(), threaded.result()));
}

}  // namespace

TEST_CASE("one and two threads give bit-identical results", "[threads]") {
  const auto network =
      GENERATE(daho::Network{}, daho::Network{.loss = 0.2, .delay = 2, .outages = {{1, 10, 20}}});
  check_threads_agree(make_recorded_deterministic, network);
  check_threads_agree(make_recorded_sampled, network);
}

TEST_CASE("a worker's exception reaches the caller with its type", "[threads]") {
  ThreadRecorder recorder{.throws_on_worker = true, .waits_for_worker = true};
  auto optimizer = make_recorded_sampled(recorder, {.max_rounds = 1000, .threads = 2});
  CHECK_THROWS_AS(
      [&] {
        while (optimizer.step()) continue;
      }(),
      std::range_error);
}

TEST_CASE("a loop that is known to be cheap stays on the caller's thread", "[threads]") {
  daho::detail::ThreadPool pool(2);
  ThreadRecorder recorder;
  double seconds = 10e-6;
  pool.parallel_for(20, seconds, [&](int /*i*/) { recorder.record_call(); });
  CHECK_FALSE(recorder.has_worker_run);
}
