#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "daho/graph/graph.hpp"
#include "daho/local/adam.hpp"
#include "daho/methods/constants.hpp"
#include "daho/optimizer.hpp"

namespace daho {

/// The constants of centralized training, by Adam. It has no stopping rule.
struct Centralized {
  double rate = 0.005;         ///< Adam's rate in round 0.
  double last_rate = 0.0005;   ///< Its rate at the end of the schedule.
  int schedule_rounds = 2000;  ///< After these, the rate stays as it is.
  int steps = 5;               ///< Adam's steps a round, each on one batch from every robot.
};

namespace detail {

// The robots' costs as one, whose batches come from them in round-robin order. The gradient is that
// of one robot. The value is summed over the pass, so that after the last robot it is the team's
// cost.
template <class Scalar>
struct RoundRobinCost {
  std::vector<Cost<Scalar>> costs;
  std::size_t batch_count = 0;
  double value_sum = 0;

  Cost<Scalar>* sample(std::uint64_t key) {
    Cost<Scalar>& cost = costs[batch_count++ % costs.size()];
    cost.seed(key);
    cost.sample();
    return &cost;
  }

  double operator()(const Vector<Scalar>& x, Vector<Scalar>& gradient, Cost<Scalar>* cost) {
    if (cost == &costs.front()) value_sum = 0;
    return value_sum += (*cost)(x, gradient);
  }

  // Each cost applies its own weight, so this one only says whether all of those are 0.
  [[nodiscard]] double weight() const {
    return std::ranges::all_of(costs, &Cost<Scalar>::has_zero_weight) ? 0 : 1;
  }

  void begin_round(int round, const Vector<Scalar>& x) {
    for (Cost<Scalar>& cost : costs) cost.begin_round(round, x);
  }

  void visit(Archive& v) {
    for (Cost<Scalar>& cost : costs) v(cost);
  }
};

struct CentralizedAdam : Centralized {
  static constexpr std::string_view name = "centralized";

  int robot_count = 1;

  void check(const Options& /*options*/) const {
    detail::require_within("the number of robots", robot_count, 1, max_robots);
    require_positive("Centralized::rate", rate);
    require_positive("Centralized::last_rate", last_rate);
    require_positive("Centralized::schedule_rounds", schedule_rounds);
    require_positive("Centralized::steps", steps);
  }

  void visit(auto& v) { v(rate, last_rate, schedule_rounds, steps, robot_count); }

  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class CentralizedAdam::Robot {
 public:
  struct Message {
    void visit(auto& /*v*/) {}
  };

  Robot(const CentralizedAdam& method, const Setup<Scalar>& setup)
      : method_(method), cost_(&setup.cost), x_(setup.start), adam_(x_.size()) {}

  void write(int /*to*/, Message& /*message*/) const {}

  bool step(const Inbox<Message>& /*inbox*/) {
    const double rate = detail::interpolate_geometrically(method_.rate, method_.last_rate, round_++,
                                                          method_.schedule_rounds);
    for (int k = 0; k < method_.steps; ++k) {
      gradient_sum_.setZero(x_.size());
      for (int i = 0; i < method_.robot_count; ++i) {
        cost_->sample();
        (*cost_)(x_, gradient_);
        gradient_sum_ += gradient_;
      }
      adam_.step(x_, gradient_sum_, rate, x_);
    }
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return x_; }

  void visit(auto& v) { v.sized(x_, adam_, round_); }

 private:
  CentralizedAdam method_;
  Cost<Scalar>* cost_;
  Vector<Scalar> x_, gradient_, gradient_sum_;
  Adam<Scalar> adam_;
  int round_ = 0;
};

}  // namespace detail

/// The centralized baseline: one model trained on the costs of `robot_count` robots, with as many
/// gradients a round as they would take. It returns an optimizer of one robot, which sends nothing.
/// `cost_of`, `start` and `options` are as in `solve`, and `constants` sets Adam's schedule.
template <class CostFactory, class Start>
Optimizer<Vector<typename Start::Scalar>> centralize(int robot_count, CostFactory&& cost_of,
                                                     const Eigen::MatrixBase<Start>& start,
                                                     const Options& options = {},
                                                     const Centralized& constants = {}) {
  const auto make_pooled_cost = [&](int /*robot*/) {
    detail::RoundRobinCost<typename Start::Scalar> pooled_cost;
    if constexpr (detail::check_cost_type<detail::StoredCost<CostFactory>, VectorFor<Start>>()) {
      const auto make_cost =
          detail::erase_cost_factory<VectorFor<Start>>(std::forward<CostFactory>(cost_of));
      for (int i = 0; i < robot_count; ++i) pooled_cost.costs.push_back(make_cost(i));
    }
    return pooled_cost;
  };
  return {Graph::complete(1), make_pooled_cost, start, options,
          detail::CentralizedAdam{constants, robot_count}};
}

}  // namespace daho
