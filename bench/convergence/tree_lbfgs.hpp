#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <daho/daho.hpp>
#include <optional>
#include <string_view>

#include "daho/detail/consensus/tree_consensus.hpp"
#include "daho/local/lbfgs.hpp"

namespace convergence {

/// Central L-BFGS on the team's cost. The robots sum their values and gradients up a spanning tree,
/// and its root floods the next trial point, which is each robot's answer as soon as it arrives.
/// Only the root holds the search's state, so the network must be perfect. It has no stopping rule.
struct TreeLbfgs {
  static constexpr std::string_view name = "tree-lbfgs";
  static constexpr bool has_stopping_rule = false;

  double first_step = 1e-3;  ///< The step size along the gradient before there is a curvature pair.
  int memory = 10;           ///< The number of pairs.

  void check(const daho::Options& options) const { daho::require_perfect_network(options, name); }

  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class TreeLbfgs::Robot {
  using Vector = daho::Vector<Scalar>;

  struct Evaluation {
    double value = 0;
    Vector gradient{};

    void add(const Evaluation& other) {
      value += other.value;
      gradient += other.gradient;
    }
    void visit(auto& v) { v(value, gradient); }
  };

  struct NoState {
    void visit(auto& /*visitor*/) {}
  };

  using Consensus = daho::detail::TreeConsensus<Evaluation, Vector>;

 public:
  using Message = typename Consensus::Message;

  Robot(const TreeLbfgs& method, const daho::Setup<Scalar>& setup)
      : cost_(&setup.cost),
        consensus_(setup.id, setup.team_size),
        x_(setup.start),
        lbfgs_(x_.size(), method.memory),
        scale_(method.first_step) {}

  void write(int to, Message& message) const {
    const auto* receiver = neighbours_.find(to);
    consensus_.write_message(to, receiver ? receiver->wave : daho::detail::WaveState{}, message);
  }

  bool step(const daho::Inbox<Message>& inbox) {
    neighbours_.begin_step();
    for (const auto& [from, message] : inbox) {
      consensus_.read_message(*message, neighbours_.record_message(from, true, nullptr),
                              neighbours_);
    }
    if (consensus_.advance_clock()) x_ = consensus_.get_decision().value;
    consensus_.aggregate(
        neighbours_,
        [this] {
          Evaluation own{.gradient = Vector::Zero(x_.size())};
          own.value = (*cost_)(x_, own.gradient);
          return std::optional(own);
        },
        [this](const Evaluation& total, auto& decision) {
          update_search(total);
          decision.value = base_ + step_length_ * direction_;
          decision.effective_time -= static_cast<std::uint32_t>(decision.flood_time);
        });
    return true;
  }

  [[nodiscard]] const Vector& parameters() const { return x_; }

  void visit(auto& v) {
    v(neighbours_, x_, base_, direction_, base_sum_, lbfgs_, scale_, step_length_);
    consensus_.visit(v, neighbours_);
  }

 private:
  // Accepts `x_` by Armijo's condition, or by its form in slopes where the values differ only by
  // rounding (Hager and Zhang). Otherwise it backtracks to the zero of the interpolated slope.
  void update_search(const Evaluation& total) {
    constexpr double armijo_fraction = 1e-4;
    constexpr double value_noise = 1e-12;
    constexpr double min_backtrack = 0.01;
    constexpr double max_backtrack = 0.7;
    if (base_.size() > 0) {
      const double base_slope = base_sum_.gradient.dot(direction_);
      const double slope = total.gradient.dot(direction_);
      const double change = total.value - base_sum_.value;
      const double estimate = std::abs(change) > value_noise * std::abs(base_sum_.value)
                                  ? change
                                  : step_length_ * (base_slope + slope) / 2;
      if (!(estimate <= armijo_fraction * step_length_ * base_slope)) {
        const double zero = slope > 0 ? base_slope / (base_slope - slope) : max_backtrack;
        step_length_ *= std::clamp(zero, min_backtrack, max_backtrack);
        return;
      }
      const Vector s = x_ - base_;
      const Vector y = total.gradient - base_sum_.gradient;
      if (s.dot(y) > 0) {
        lbfgs_.update(s, y);
        scale_ = s.dot(y) / y.squaredNorm();
      }
    }
    base_ = x_;
    base_sum_ = total;
    direction_ = -total.gradient;
    lbfgs_.apply(direction_, [this](Vector& v) { v *= scale_; });
    step_length_ = 1;
  }

  daho::Cost<Scalar>* cost_;
  daho::detail::NeighbourTable<NoState, NoState> neighbours_;
  Consensus consensus_;
  Vector x_;  // The trial point.

  // The root's search, from the accepted point `base_`.
  Vector base_, direction_;
  Evaluation base_sum_;
  daho::Lbfgs<Scalar> lbfgs_;
  double scale_;  // The initial inverse Hessian.
  double step_length_ = 1;
};

}  // namespace convergence
