#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "daho/consensus/summed_dual.hpp"
#include "daho/core/method.hpp"
#include "daho/local/adam.hpp"
#include "daho/methods/constants.hpp"

namespace daho {

/// DiNNO (Yu, Vincent and Schwager, 2022): consensus ADMM whose local solve is a few steps of Adam.
/// The defaults are its authors' for MNIST. It has no stopping rule.
struct Dinno {
  static constexpr std::string_view name = "dinno";
  static constexpr bool is_biased_by_loss = true;

  double penalty = 0.5;            ///< rho in round 0.
  double penalty_growth = 1.0003;  ///< Its factor in each round of the schedule.
  double rate = 0.005;             ///< Adam's rate in round 0.
  double last_rate = 0.0005;       ///< Its rate at the end of the schedule.
  int schedule_rounds = 2000;      ///< After these, the penalty and the rate stay as they are.
  int steps = 2;                   ///< Adam's steps a round (K).

  /// rho in this `round`.
  [[nodiscard]] double penalty_at(int round) const {
    return penalty * std::pow(penalty_growth, std::min(round, schedule_rounds));
  }

  /// Adam's rate in this `round`.
  [[nodiscard]] double rate_at(int round) const {
    return detail::interpolate_geometrically(rate, last_rate, round, schedule_rounds);
  }

  /// Throws `std::invalid_argument` if a constant is out of range.
  void check(const Options& /*options*/) const {
    require_positive("Dinno::penalty", penalty);
    require_positive("Dinno::penalty_growth", penalty_growth);
    require_positive("Dinno::rate", rate);
    require_positive("Dinno::last_rate", last_rate);
    require_positive("Dinno::schedule_rounds", schedule_rounds);
    require_positive("Dinno::steps", steps);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(penalty, penalty_growth, rate, last_rate, schedule_rounds, steps); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class Dinno::Robot {
 public:
  using Message = Payload<Scalar>;

  Robot(const Dinno& method, const Setup<Scalar>& setup)
      : method_(method),
        cost_(&setup.cost),
        x_(setup.start),
        dual_(setup.start.size()),
        adam_(setup.start.size()) {}

  void write(int /*to*/, Message& message) const { message.refer_to(*x_); }

  bool step(const Inbox<Message>& inbox) {
    for (const auto& received : inbox) dual_.add(*x_, **received.message);
    const Subproblem<Scalar>& problem = dual_.update(*x_, method_.penalty_at(round_));
    adam_.minimize(*cost_, problem, *x_, method_.steps, method_.rate_at(round_), x_.next());
    x_.publish();
    ++round_;
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return *x_; }

  void visit(auto& v) { v.sized(x_, dual_, round_); }

 private:
  Dinno method_;
  Cost<Scalar>* cost_;
  Outgoing<Scalar> x_;
  SummedDual<Scalar> dual_;
  Adam<Scalar> adam_;
  int round_ = 0;
};

}  // namespace daho
