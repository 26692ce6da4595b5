#pragma once

#include <string_view>

#include "daho/core/method.hpp"
#include "daho/local/lbfgs.hpp"
#include "daho/methods/constants.hpp"

namespace daho {

/// Distributed L-BFGS (Eq. 22 and 23): each robot takes the mean of its own and its neighbours'
/// L-BFGS steps. It has no stopping rule, and misses the optimum where the robots' curvatures
/// differ.
///
/// The parameters are averaged along with the steps. On the complete graph that changes nothing,
/// and on others nothing else would enforce consensus.
struct Dlbfgs {
  static constexpr std::string_view name = "dlbfgs";
  static constexpr bool has_stopping_rule = false;
  static constexpr bool is_biased_by_loss = true;

  double step_size = 0.1;  ///< alpha.
  double damping = 1;      ///< Added to each pair's curvature, which bounds the steps.
  int memory = 5;          ///< The pairs kept (m).

  /// Throws `std::invalid_argument` if a constant is out of range.
  void check(const Options& /*options*/) const {
    require_positive("Dlbfgs::step_size", step_size);
    require_positive("Dlbfgs::damping", damping);
    detail::require_within("Dlbfgs::memory", memory, 1, 1000);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(step_size, damping, memory); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class Dlbfgs::Robot {
 public:
  using Message = Payload<Scalar>;

  Robot(const Dlbfgs& method, const Setup<Scalar>& setup)
      : method_(method),
        cost_(&setup.cost),
        x_(setup.start),
        gradient_(Vector<Scalar>::Zero(x_.size())),
        sent_(x_),
        lbfgs_(x_.size(), method.memory),
        scale_(static_cast<Scalar>(1 / method.damping)) {}

  void write(int /*to*/, Message& message) const { message.refer_to(*sent_); }

  bool step(const Inbox<Message>& inbox) {
    cost_->sample();
    // Both ends of a pair need the same data.
    if (is_gradient_stale_) (*cost_)(x_, gradient_);
    is_gradient_stale_ = Sampled || cost_->changes();
    s_ = *sent_ - x_;
    for (const auto& received : inbox) s_ += **received.message - x_;
    s_ /= static_cast<Scalar>(inbox.messages.size() + 1);
    x_ += s_;
    y_.swap(gradient_);
    (*cost_)(x_, gradient_);
    y_ = gradient_ - y_;
    if (s_.dot(y_) > 0) {
      y_ += static_cast<Scalar>(method_.damping) * s_;
      lbfgs_.update(s_, y_);
      scale_ = s_.dot(y_) / y_.squaredNorm();
    }
    s_ = gradient_;
    lbfgs_.apply(s_, [&](Vector<Scalar>& v) { v *= scale_; });
    sent_.next() = x_ - static_cast<Scalar>(method_.step_size) * s_;
    sent_.publish();
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return x_; }
  [[nodiscard]] Figures figures() const {
    return {detail::all_finite(*sent_) ? Status::running : Status::diverged};
  }

  void cost_changed() { is_gradient_stale_ = true; }

  void visit(auto& v) { v.sized(x_, gradient_, sent_, lbfgs_, scale_, is_gradient_stale_); }

 private:
  Dlbfgs method_;
  Cost<Scalar>* cost_;
  Vector<Scalar> x_, gradient_, s_, y_;
  Outgoing<Scalar> sent_;  // theta + alpha p.
  Lbfgs<Scalar> lbfgs_;
  Scalar scale_;
  bool is_gradient_stale_ = true;  // The gradient is not that of the current data.
};

}  // namespace daho
