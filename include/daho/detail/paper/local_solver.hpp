#pragma once

#include <algorithm>
#include <cmath>

#include "daho/core/method.hpp"
#include "daho/detail/rule.hpp"
#include "daho/local/adam.hpp"
#include "daho/local/quasi_newton.hpp"
#include "daho/methods/constants.hpp"

namespace daho::detail {

/// The local solve of Algorithm 1: MLBFGS, DADMM, or Eq. 18's blend of the two results.
template <class Scalar, class Method>
class PaperSolver {
 public:
  PaperSolver(const Method& method, const Setup<Scalar>& setup)
      : method_(method),
        cost_(&setup.cost),
        x_(setup.start),
        lbfgs_(setup.start.size(), method.lbfgs_steps),
        adam_(setup.start.size()),
        adam_result_(setup.start.size()) {}

  LocalSolveSummary minimize(const Subproblem<Scalar>& problem,
                             const LocalSolveSettings& settings) {
    const double tau = settings.blend_weight;
    Vector<Scalar>& next = x_.next();
    LocalSolveSummary summary;
    if (tau < 1) summary.reduction = minimize_with_lbfgs(problem, next);
    if (tau > 0) {
      const double rate = apply_handover(method_.rate, method_.dinno.rate_at(round_));
      adam_.minimize(*cost_, problem, *x_, method_.dinno.steps, rate,
                     tau < 1 ? adam_result_ : next);
    }
    if (tau > 0 && tau < 1) next += static_cast<Scalar>(tau) * (adam_result_ - next);
    has_failed_ = !all_finite(next) || !std::isfinite(summary.reduction.predicted);
    if (!has_failed_) x_.publish();
    ++round_;
    if (tau == 1) ++rounds_since_switch_;
    return summary;
  }

  /// rho in this round.
  [[nodiscard]] double get_penalty() const {
    return apply_handover(method_.penalty, method_.dinno.penalty_at(round_));
  }

  [[nodiscard]] bool needs_trust_ratio() const {
    return rounds_since_switch_ == 0 && method_.switches();
  }
  [[nodiscard]] const Vector<Scalar>& get_iterate() const { return *x_; }
  [[nodiscard]] Status get_status() const {
    return has_failed_ ? Status::diverged : Status::running;
  }

  void visit(auto& v) { v.sized(x_, round_, rounds_since_switch_, has_failed_); }

 private:
  // After the switch, a constant moves from its `initial` value to DiNNO's.
  [[nodiscard]] double apply_handover(double initial, double dinno) const {
    return interpolate_geometrically(initial, dinno, rounds_since_switch_, method_.handover_rounds);
  }

  Reduction minimize_with_lbfgs(const Subproblem<Scalar>& problem, Vector<Scalar>& next) {
    next = *x_;
    cost_->sample();
    lbfgs_.restart(method_.first_matrix /
                   std::max<double>(problem.total_penalty, 2 * get_penalty()));
    Reduction reduction = lbfgs_.minimize(*cost_, problem, next, method_.lbfgs_steps);
    // On the batch that was just fitted, the ratio stays near 1 and the switch never comes.
    if (cost_->sampled() && method_.switches()) {
      cost_->sample();
      const double initial_value = (*cost_)(*x_, gradient_);
      reduction.actual = initial_value - (*cost_)(next, gradient_) -
                         problem.compute_coupling_change(*x_, next - *x_);
    }
    return reduction;
  }

  Method method_;
  Cost<Scalar>* cost_;
  Outgoing<Scalar> x_;
  int round_ = 0;
  int rounds_since_switch_ = 0;
  bool has_failed_ = false;

  QuasiNewton<Scalar> lbfgs_;
  Adam<Scalar> adam_;
  Vector<Scalar> adam_result_, gradient_;
};

}  // namespace daho::detail
