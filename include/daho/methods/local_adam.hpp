#pragma once

#include <string_view>

#include "daho/consensus/mixer.hpp"
#include "daho/core/method.hpp"
#include "daho/local/adam.hpp"
#include "daho/methods/rate_schedule.hpp"

namespace daho {

/// Local Adam steps, and then an average with the neighbours. It has no stopping rule, and it is
/// biased where the robots' costs differ.
struct LocalAdam {
  static constexpr std::string_view name = "local-adam";
  static constexpr bool has_stopping_rule = false;
  static constexpr bool is_biased_by_loss = true;

  RateSchedule schedule{.rate = 0.003};  ///< Adam's rate.
  int steps = 5;                         ///< Adam's steps a round, each on a new batch.

  /// Throws `std::invalid_argument` if a constant is out of range.
  void check(const Options& /*options*/) const {
    schedule.check();
    require_positive("LocalAdam::steps", steps);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(schedule, steps); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class LocalAdam::Robot {
 public:
  using Message = typename Mixer<Scalar>::Message;

  Robot(const LocalAdam& method, const Setup<Scalar>& setup)
      : method_(method),
        cost_(&setup.cost),
        x_(setup.start),
        mixer_(x_, Conservation::none),
        adam_(x_.size()) {}

  void write(int /*to*/, Message& message) const { mixer_.write(message); }

  bool step(const Inbox<Message>& inbox) {
    mixer_.mix(inbox, x_);
    const double rate = method_.schedule.compute_rate(round_++);
    for (int k = 0; k < method_.steps; ++k) {
      const Vector<Scalar>& point = k == 0 ? x_ : local_point_;
      cost_->sample();
      (*cost_)(point, gradient_);
      local_point_.resize(x_.size());
      adam_.step(point, gradient_, rate, local_point_);
    }
    mixer_.send(local_point_);
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return x_; }

  void visit(auto& v) { v.sized(x_, mixer_, adam_, round_); }

 private:
  LocalAdam method_;
  Cost<Scalar>* cost_;
  Vector<Scalar> x_, local_point_, gradient_;
  Mixer<Scalar> mixer_;
  Adam<Scalar> adam_;
  int round_ = 0;
};

}  // namespace daho
