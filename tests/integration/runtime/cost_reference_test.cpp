// Every way to pass a cost keeps its optional members.

#include <chrono>
#include <daho/daho.hpp>
#include <functional>
#include <memory>
#include <set>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/quadratic_costs.hpp"
#include "support/temporary_directory.hpp"

namespace {

// A quadratic cost with all optional members but `sample`.
struct StatefulCost {
  double center = 0;
  double sample_count = 1;
  int newest_round = -1;

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
    gradient = x.array() - center;
    return gradient.squaredNorm() / 2;
  }
  [[nodiscard]] double weight() const { return sample_count; }
  void begin_round(int round, const Eigen::VectorXd& /*x*/) { newest_round = round; }
  void visit(auto& v) { v(newest_round); }
};

struct StatefulSampledCost : StatefulCost {
  [[nodiscard]] static double sample(std::uint64_t key) {
    return daho::Random(key).uniform(-0.1, 0.1);
  }
  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient, double noise) const {
    return StatefulCost::operator()(x.array() - noise, gradient);
  }
};

// All members are const.
struct WeightedCost : support::QuadraticCost {
  double sample_count = 1;
  [[nodiscard]] double weight() const { return sample_count; }
};

// The weighted optimum of each of these pairs is 1, and the unweighted one is 5.
const std::vector<StatefulCost> stateful_pair{{0, 9}, {10, 1}};
const std::vector<StatefulSampledCost> sampled_pair{{{0, 9}}, {{10, 1}}};
std::vector<WeightedCost> make_weighted_pair() {
  return {{{Eigen::VectorXd::Zero(1)}, 9}, {{Eigen::VectorXd::Constant(1, 10)}, 1}};
}

const Eigen::VectorXd pair_start = Eigen::VectorXd::Constant(1, 3);
const daho::Graph pair_graph = daho::Graph::path(2);

daho::Result<Eigen::VectorXd> run_to_end(auto& optimizer) {
  while (optimizer.step()) continue;
  return optimizer.result();
}

// `cost_of` refers to `costs`.
void check_members_are_kept(auto& costs, const auto& cost_of, double tolerance) {
  const support::TemporaryDirectory directory;
  daho::Optimizer optimizer(pair_graph, cost_of, pair_start, {.max_rounds = 500});
  const auto result = run_to_end(optimizer);
  CHECK(result.sampled == daho::SampledCostOf<decltype(costs[0]), Eigen::VectorXd>);
  CHECK_THAT(result.mean[0], WithinAbs(1, tolerance));
  CHECK(costs[1].newest_round == result.rounds - 1);
  optimizer.save(directory / "state");
  costs[1].newest_round = -1;
  optimizer.load(directory / "state");
  CHECK(costs[1].newest_round == result.rounds - 1);
}

}  // namespace

TEST_CASE("a reference to a deterministic cost keeps weight, begin_round and visit") {
  auto costs = stateful_pair;
  check_members_are_kept(costs, [&](int i) -> auto& { return costs[i]; }, 1e-8);
  check_members_are_kept(costs, [&](int i) { return std::ref(costs[i]); }, 1e-8);
  const std::vector wrappers{std::ref(costs[0]), std::ref(costs[1])};
  check_members_are_kept(costs, [&](int i) -> auto& { return wrappers[i]; }, 1e-8);
}

TEST_CASE("a reference to a sampled cost keeps all its members, also through SampledCost") {
  using Erased = daho::SampledCost<double>;
  auto costs = sampled_pair;
  std::vector<Erased> erased;
  for (auto& cost : costs) erased.emplace_back(std::ref(cost));
  check_members_are_kept(costs, [&](int i) -> auto& { return costs[i]; }, 0.02);
  check_members_are_kept(costs, [&](int i) { return std::ref(costs[i]); }, 0.02);
  check_members_are_kept(costs, [&](int i) -> auto& { return erased[i]; }, 0.02);
  check_members_are_kept(costs, [&](int i) { return Erased(std::ref(erased[i])); }, 0.02);
}

TEST_CASE("solve, Robot, centralize and check_gradient keep the weight behind std::cref") {
  const auto costs = make_weighted_pair();
  const auto cost_of = [&](int i) { return std::cref(costs[i]); };
  CHECK_THAT(daho::solve(pair_graph, cost_of, pair_start).mean[0], WithinAbs(1, 1e-8));

  daho::Robot first(0, 2, cost_of(0), pair_start);
  daho::Robot second(1, 2, cost_of(1), pair_start);
  for (bool is_running = true; is_running;) {
    second.receive(first.message_for(1));
    first.receive(second.message_for(0));
    is_running = first.step();
    is_running = second.step() || is_running;
  }
  CHECK_THAT(first.parameters()[0], WithinAbs(1, 1e-8));

  auto pooled = daho::centralize(2, cost_of, pair_start, {.max_rounds = 1000});
  CHECK_THAT(run_to_end(pooled).mean[0], WithinAbs(1, 1e-6));
  CHECK_THAT(pooled.progress().cost, WithinAbs(9 * 0.5 + 81 * 0.5, 1e-6));

  const WeightedCost empty{{pair_start}, 0};
  CHECK_THAT(daho::check_gradient(std::cref(empty), pair_start).reason,
             ContainsSubstring("weight() is 0"));
}

TEST_CASE("a cost that cost_of returns by reference can be changed from outside") {
  auto costs = make_weighted_pair();
  daho::Optimizer optimizer(pair_graph, [&](int i) -> const auto& { return costs[i]; }, pair_start);
  run_to_end(optimizer);
  costs[1].center[0] = 20;
  optimizer.cost_changed(1);
  CHECK_THAT(run_to_end(optimizer).mean[0], WithinAbs(2, 2e-8));
}

TEST_CASE("a temporary cost_of that returns references lives as long as the optimizer") {
  auto costs = std::make_shared<std::vector<WeightedCost>>(make_weighted_pair());
  const std::weak_ptr weak_costs = costs;
  {
    daho::Optimizer optimizer(
        pair_graph, [owned = std::move(costs)](int i) -> const auto& { return (*owned)[i]; },
        pair_start);
    REQUIRE_FALSE(weak_costs.expired());
    CHECK_THAT(run_to_end(optimizer).mean[0], WithinAbs(1, 1e-8));
  }
  CHECK(weak_costs.expired());
}

TEST_CASE("a cost that several robots refer to is called from one thread", "[threads]") {
  std::set<std::thread::id> thread_ids;
  const auto slow_cost = [&](const Eigen::VectorXd& x, Eigen::VectorXd& gradient) {
    thread_ids.insert(std::this_thread::get_id());
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    return support::make_quadratic_cost(0, 1)(x, gradient);
  };
  daho::solve(daho::Graph::ring(6), [&](int /*robot*/) -> auto& { return slow_cost; }, pair_start,
              {.max_rounds = 20, .threads = 2});
  CHECK(thread_ids == std::set{std::this_thread::get_id()});
}

TEST_CASE("the result names weights that are all 0, for both kinds of cost") {
  const auto check_weights = [](auto costs) {
    for (auto& cost : costs) cost.sample_count = 0;
    daho::Optimizer optimizer(pair_graph, [&](int i) -> auto& { return costs[i]; }, pair_start,
                              {.max_rounds = 300});
    const auto zero_weight_result = run_to_end(optimizer);
    CHECK(zero_weight_result.all_weights_zero);
    CHECK_THAT(zero_weight_result.report(), ContainsSubstring("weight() is 0"));

    costs[1].sample_count = 1;  // Data arrives late, at one robot.
    optimizer.cost_changed(1);
    for (int round = 0; round < 1000; ++round) optimizer.step();
    CHECK_FALSE(optimizer.result().all_weights_zero);
    CHECK_THAT(optimizer.result().mean[0], WithinAbs(10, 0.05));
  };
  check_weights(stateful_pair);
  check_weights(sampled_pair);

  const auto make_empty_cost = [](int /*robot*/) { return WeightedCost{{pair_start}, 0}; };
  auto pooled = daho::centralize(2, make_empty_cost, pair_start, {.max_rounds = 3});
  CHECK(run_to_end(pooled).all_weights_zero);
}
