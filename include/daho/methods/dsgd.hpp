#pragma once

#include <string_view>

#include "daho/consensus/mixer.hpp"
#include "daho/core/method.hpp"
#include "daho/methods/constants.hpp"

namespace daho {

/// Distributed stochastic gradient descent (Eq. 19). It has no stopping rule, and its distance
/// from the optimum falls only with its step size.
struct Dsgd {
  static constexpr std::string_view name = "dsgd";
  static constexpr bool is_biased_by_loss = true;

  double step_size = 0.005;  ///< alpha in round 0.
  double decay = 0.001;      ///< Each round multiplies alpha by 1 - decay alpha.

  /// Throws `std::invalid_argument` if a constant is out of range.
  void check(const Options& /*options*/) const {
    require_positive("Dsgd::step_size", step_size);
    detail::require(decay >= 0 && decay * step_size < 1, "Dsgd::decay", decay,
                    "at least 0 and below 1 / step_size");
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(step_size, decay); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class Dsgd::Robot {
 public:
  using Message = typename Mixer<Scalar>::Message;

  Robot(const Dsgd& method, const Setup<Scalar>& setup)
      : cost_(&setup.cost),
        decay_(method.decay),
        step_size_(method.step_size),
        x_(setup.start, Conservation::none) {}

  void write(int /*to*/, Message& message) const { x_.write(message); }

  bool step(const Inbox<Message>& inbox) {
    cost_->sample();
    (*cost_)(*x_, gradient_);
    x_.mix(inbox, mixed_);
    x_.send(mixed_ - static_cast<Scalar>(step_size_) * gradient_);
    step_size_ *= 1 - decay_ * step_size_;
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return *x_; }

  void visit(auto& v) { v.sized(step_size_, x_); }

 private:
  Cost<Scalar>* cost_;
  double decay_;
  double step_size_;
  Mixer<Scalar> x_;
  Vector<Scalar> gradient_, mixed_;
};

}  // namespace daho
