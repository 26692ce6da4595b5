#pragma once

#include <string_view>

#include "daho/detail/daho_robot.hpp"
#include "daho/detail/paper/rule.hpp"
#include "daho/detail/paper/waiting_consensus.hpp"
#include "daho/methods/constants.hpp"
#include "daho/methods/dinno.hpp"

namespace daho {

/// DAHO as published (Zhang, Xie and Zhang, Algorithm 1). The paper gives no constants; these suit
/// MNIST on the complete graph. Until the switch, a round takes 2 N - 1 exchanges, as the team
/// waits for its trust ratio. It has no stopping rule.
struct PaperDaho {
  static constexpr std::string_view name = "daho-paper";
  static constexpr bool has_stopping_rule = false;

  double penalty = 3;         ///< rho, until the switch.
  int lbfgs_steps = 5;        ///< MLBFGS's iterations a round, all on one batch.
  double first_matrix = 0.2;  ///< Its initial H, times the total penalty.

  double smoothing = 0.9;     ///< The weight of the past in the trust ratio.
  double switch_below = 0.7;  ///< beta_1.
  double midpoint = 0.8;      ///< beta_2.
  double sharpness = 10;      ///< a.
  double least_blend = 0.1;   ///< tau_min.
  double most_blend = 0.9;    ///< tau_max.
  int blend_rounds = 20;      ///< T*.
  bool hard_switch = false;   ///< Switch at once, without a blend.

  /// Use one update throughout: `Phase::lbfgs` is MLBFGS alone, and `Phase::admm` is DADMM alone.
  Phase only = Phase::none;

  double rate = 5e-4;         ///< Adam's rate in the blend, and at the switch.
  int handover_rounds = 300;  ///< After the switch, rho and the rate take this long to become
  Dinno dinno{};              ///< these. DADMM also takes its number of steps from here.

  /// Whether the trust ratio decides on a switch.
  [[nodiscard]] bool switches() const { return only == Phase::none; }

  /// Throws `std::invalid_argument` if a constant is out of range, or `options` has faults.
  void check(const Options& options) const {
    require_positive("PaperDaho::penalty", penalty);
    detail::require_within("PaperDaho::lbfgs_steps", lbfgs_steps, 1, 1000);
    require_positive("PaperDaho::first_matrix", first_matrix);
    detail::require_within("PaperDaho::smoothing", smoothing, 0, 1);
    detail::require_within("PaperDaho::switch_below", switch_below, 0, 1);
    detail::require_within("PaperDaho::midpoint", midpoint, 0, 1);
    require_positive("PaperDaho::sharpness", sharpness);
    detail::require_within("PaperDaho::least_blend", least_blend, 0, 1);
    detail::require_within("PaperDaho::most_blend", most_blend, least_blend, 1);
    detail::require(blend_rounds >= 0, "PaperDaho::blend_rounds", blend_rounds, "at least 0");
    detail::require(only != Phase::blend, "PaperDaho::only", only, "none, lbfgs or admm");
    require_positive("PaperDaho::rate", rate);
    require_positive("PaperDaho::handover_rounds", handover_rounds);
    dinno.check(options);
    require_perfect_network(options, name);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) {
    v(penalty, lbfgs_steps, first_matrix, smoothing, switch_below, midpoint, sharpness, least_blend,
      most_blend, blend_rounds, hard_switch, only, rate, handover_rounds, dinno);
  }

  /// One robot: the published rule, the soft switch, and ratio consensus for the trust ratio.
  template <class Scalar, bool Sampled>
  class Robot
      : public detail::DahoRobot<detail::PaperRule<Scalar, PaperDaho>, detail::WaitingConsensus> {
   public:
    // Algorithm 1 has no adaptive step size, so DLAS is never updated.
    Robot(const PaperDaho& method, const Setup<Scalar>& setup)
        : Robot::DahoRobot(
              {method, setup}, {setup.id, setup.team_size}, make_switch(method),
              {.trust_ratio = {.smoothing = method.smoothing}, .initial_step_size = method.rate}) {}

   private:
    static SoftSwitch make_switch(const PaperDaho& method) {
      SoftSwitch result({.blend_below = method.switch_below,
                         .midpoint = method.midpoint,
                         .sharpness = method.sharpness,
                         .min_blend_weight = method.least_blend,
                         .max_blend_weight = method.most_blend,
                         .switch_below = 0,
                         .blend_rounds = method.hard_switch ? 0 : method.blend_rounds});
      if (method.only == Phase::admm) result.finish_blend();
      return result;
    }
  };
};

}  // namespace daho
