#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "daho/core/method.hpp"
#include "daho/detail/mean_gradient.hpp"
#include "daho/detail/sorted_by_id.hpp"
#include "daho/methods/rate_schedule.hpp"

namespace daho {

/// RelaySGD (Vogels et al., 2021): a step of SGD with Nesterov momentum, and then the mean of all
/// robots' results, each as late as its distance along a spanning tree. The robots grow that tree
/// from robot 0 in the first rounds, so the links must be fixed. It has no stopping rule.
struct RelaySgd {
  static constexpr std::string_view name = "relay-sgd";
  static constexpr bool has_stopping_rule = false;
  static constexpr bool is_biased_by_loss = true;

  RateSchedule schedule{.rate = 0.1};  ///< The step size.
  double momentum = 0.9;               ///< Nesterov's.
  int steps = 5;                       ///< The batches in a round's gradient.

  /// Throws `std::invalid_argument` if a constant is out of range.
  void check(const Options& /*options*/) const {
    schedule.check();
    detail::require_within("RelaySgd::momentum", momentum, 0, 1);
    require_positive("RelaySgd::steps", steps);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(schedule, momentum, steps); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class RelaySgd::Robot {
 public:
  struct Message {
    std::optional<int> parent;          ///< Empty until the sender is in the tree.
    std::optional<Vector<Scalar>> sum;  ///< On a tree link: of the sender's side.
    Scalar count = 0;                   ///< The robots in that sum.

    void visit(auto& v) { v(parent, sum, count); }
  };

  Robot(const RelaySgd& method, const Setup<Scalar>& setup)
      : method_(method),
        cost_(&setup.cost),
        id_(setup.id),
        parent_(id_ == 0 ? std::optional(0) : std::nullopt),
        x_(setup.start),
        local_point_(x_),
        velocity_(Vector<Scalar>::Zero(x_.size())),
        received_sum_(velocity_) {}

  void write(int to, Message& message) const {
    message.parent = parent_;
    const Link* link = detail::find_by_id(links_, to);
    if (link == nullptr) return message.sum.reset();
    message.sum = local_point_ + (received_sum_ - link->sum);
    message.count = 1 + received_count_ - link->count;
  }

  bool step(const Inbox<Message>& inbox) {
    read_messages(inbox);
    x_ = (local_point_ + received_sum_) / (1 + received_count_);
    detail::compute_mean_gradient(*cost_, x_, method_.steps, gradient_, local_point_);
    const auto beta = static_cast<Scalar>(method_.momentum);
    const auto rate = static_cast<Scalar>(method_.schedule.compute_rate(round_++));
    velocity_ = beta * velocity_ + gradient_;
    local_point_ = x_ - rate * (gradient_ + beta * velocity_);
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return x_; }

  void visit(auto& v) {
    v.sized(x_, local_point_, velocity_, received_sum_, received_count_, links_, parent_, round_);
  }

 private:
  // The newest sum from a neighbour in the tree.
  struct Link {
    int id = 0;
    Vector<Scalar> sum{};
    Scalar count = 0;

    void visit(auto& v) { v(id, sum, count); }
  };

  void read_messages(const Inbox<Message>& inbox) {
    for (const auto& [from, message] : inbox) {
      if (!parent_ && message->parent) parent_ = from;
      if (parent_ != from && message->parent != id_) continue;
      Link& link = detail::find_or_add(links_, from);
      link.count = message->sum ? std::max<Scalar>(message->count, 1) : 0;
      if (message->sum)
        link.sum = *message->sum;
      else
        link.sum.setZero(x_.size());
    }
    received_sum_.setZero();
    received_count_ = 0;
    for (const Link& link : links_) {
      received_sum_ += link.sum;
      received_count_ += link.count;
    }
  }

  RelaySgd method_;
  Cost<Scalar>* cost_;
  int id_;
  std::optional<int> parent_;
  Vector<Scalar> x_, local_point_, velocity_, received_sum_, gradient_;
  Scalar received_count_ = 0;
  std::vector<Link> links_;
  int round_ = 0;
};

}  // namespace daho
