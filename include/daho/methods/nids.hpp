#pragma once

#include <string_view>
#include <utility>

#include "daho/consensus/mixer.hpp"
#include "daho/core/method.hpp"
#include "daho/methods/constants.hpp"

namespace daho {

/// NIDS (Li, Shi and Yan, 2019), which reaches the optimum of convex costs with a fixed step:
///
///     x' = ((1 - c) I + c W) (2 x - x_previous - alpha (g - g_previous))
///
/// It has no stopping rule.
struct Nids {
  static constexpr std::string_view name = "nids";
  static constexpr bool has_stopping_rule = false;

  double step_size = 0.005;  ///< alpha. Below 2 over the largest curvature of any robot is safe.
  double mixing = 0.5;       ///< c. Up to 1 / (1 - W's least eigenvalue) is safe, so 0.5 always is.

  /// Throws `std::invalid_argument` if a constant is out of range, or `options` has faults.
  void check(const Options& options) const {
    require_positive("Nids::step_size", step_size);
    require_positive("Nids::mixing", mixing);
    require_perfect_network(options, name);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(step_size, mixing); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class Nids::Robot {
 public:
  using Message = typename Mixer<Scalar>::Message;

  Robot(const Nids& method, const Setup<Scalar>& setup)
      : method_(method), cost_(&setup.cost), x_(setup.start), descent_point_(x_), mixer_(x_) {}

  void write(int /*to*/, Message& message) const { mixer_.write(message); }

  bool step(const Inbox<Message>& inbox) {
    mixer_.mix(inbox, x_, method_.mixing);
    if (!std::exchange(has_started_, true)) {  // The first step is plain gradient descent.
      update_descent_point();
      x_ = descent_point_;
    }
    previous_descent_point_.swap(descent_point_);
    update_descent_point();
    mixer_.send(x_ + descent_point_ - previous_descent_point_);
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return x_; }
  [[nodiscard]] Figures figures() const {
    return {detail::all_finite(*mixer_) ? Status::running : Status::diverged};
  }

  void visit(auto& v) { v.sized(x_, descent_point_, mixer_, has_started_); }

 private:
  void update_descent_point() {
    cost_->sample();
    (*cost_)(x_, descent_point_);
    descent_point_ = x_ - static_cast<Scalar>(method_.step_size) * descent_point_;
  }

  Nids method_;
  Cost<Scalar>* cost_;
  Vector<Scalar> x_;
  Vector<Scalar> descent_point_, previous_descent_point_;  // x - alpha g.
  Mixer<Scalar> mixer_;
  bool has_started_ = false;
};

}  // namespace daho
