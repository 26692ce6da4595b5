#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "daho/core/method.hpp"
#include "daho/detail/deterministic/reduction.hpp"
#include "daho/detail/deterministic/shared_vector.hpp"

namespace daho::detail {

/// The team's accepted point, by name, and the point that the robots compare with it.
template <class Scalar>
struct DescentPlan {
  std::uint32_t id = 0;
  /// The plan whose trial point is accepted. If that is this plan, the robots adopt it at once.
  std::uint32_t accepted_id = 0;
  int robot_count = 0;                    ///< The robots whose costs `value` sums.
  SharedVector<Scalar> trial{};           ///< Empty if ADMM proposes the accepted point.
  std::optional<double> value{};          ///< The team's cost at the accepted point.
  std::optional<double> gradient_norm{};  ///< The norm of its gradient there.

  void visit(auto& v) { v(id, accepted_id, robot_count, trial, value, gradient_norm); }
};

/// What the robots measured at the trial point of a `DescentPlan`.
template <class Scalar>
struct DescentReport {
  std::uint32_t plan_id = 0;
  bool is_invalidated = false;  ///< A cost has changed, or a robot lacks the accepted point.
  bool is_adopted = false;      ///< The trial point is already some robot's answer.
  double value = 0;
  double reduction = 0;             ///< The value at the accepted point, minus `value`.
  double trapezoid = 0;             ///< The same by the trapezoid rule.
  double noise = 0;                 ///< The rounding error of `reduction`.
  SharedVector<Scalar> gradient{};  ///< Empty without a trial point, or if some is not finite.

  void add(const DescentReport& other) {
    is_invalidated = is_invalidated || other.is_invalidated || plan_id != other.plan_id;
    is_adopted = is_adopted || other.is_adopted;
    value = saturate(value + other.value);
    reduction = saturate(reduction + other.reduction);
    trapezoid = saturate(trapezoid + other.trapezoid);
    noise = saturate(noise + other.noise);
    gradient.add(other.gradient);
  }
  void visit(auto& v) {
    v(plan_id, is_invalidated, is_adopted, value, reduction, trapezoid, noise, gradient);
  }
};

/// Keeps the answer monotone where ADMM runs without the Newton method. In each cycle the root's
/// ADMM iterate is a trial point, which becomes every robot's answer if it lowers the team's cost.
template <class Scalar>
class DescentMonitor {
 public:
  using Plan = DescentPlan<Scalar>;
  using Report = DescentReport<Scalar>;

  /// `noise_margin` is the factor on the measured rounding error of a value.
  DescentMonitor(const Setup<Scalar>& setup, double noise_margin)
      : cost_(&setup.cost),
        noise_margin_(noise_margin),
        answer_(copy_vector(setup.start)),
        plan_{.trial = answer_} {}

  /// Call once after construction, unless the state comes from a checkpoint.
  void evaluate_start() { apply_plan(Plan(plan_)); }

  void apply_plan(const Plan& plan) {
    for (const Plan* source : {static_cast<const Plan*>(&plan_), &plan}) {
      if (source->id != plan.accepted_id || source->trial.size() != answer_.size()) continue;
      answer_ = source->trial;
      answer_id_ = source->id;
    }
    plan_ = plan;
    // A wave from another root can bring back a plan whose trial point has since been accepted.
    const bool is_adopted = answer_id_ == plan.id;
    report_ = {.plan_id = plan.id,
               .is_invalidated = answer_id_ != plan.accepted_id && !is_adopted,
               .is_adopted = is_adopted};
    if (plan.trial.size() == answer_.size()) evaluate_trial();
  }

  /// Makes `point` the answer, which the team has yet to agree on.
  void adopt_point(const Vector<Scalar>& point) {
    answer_ = copy_vector(point);
    answer_id_.reset();
    invalidate_report();
  }

  /// Call when the cost has changed.
  void invalidate_report() { report_.is_invalidated = true; }

  /// On the root: whether the trial point lowers the cost that `total` sums. With `allows_noise` it
  /// may raise it by the rounding error.
  [[nodiscard]] bool is_descent(const Report& total, bool allows_noise) const {
    return is_valid(total) && total.gradient &&
           select_reduction(total.reduction, total.trapezoid, total.noise) >=
               (allows_noise ? -total.noise : 0);
  }

  /// The answer under the next plan, if that `accepts` the trial point or does not.
  [[nodiscard]] const Vector<Scalar>& get_next_answer(bool accepts) const {
    return *(accepts && plan_.trial ? plan_.trial : answer_);
  }

  /// On the root: the plan named `id`, with ADMM's `proposal` as its trial point. `total` is the
  /// sum over `robot_count` robots.
  Plan compute_plan(const Report& total, bool accepts, int robot_count, std::uint32_t id,
                    const Vector<Scalar>& proposal) {
    Plan plan = make_next_plan(accepts, id);
    if (std::exchange(plan.robot_count, robot_count) != robot_count || !is_valid(total)) {
      plan.value = plan.gradient_norm = std::nullopt;
    }
    if (accepts && is_valid(total) && total.gradient) {
      plan.value = total.value;
      plan.gradient_norm = saturate((*total.gradient).template cast<double>().norm());
    }
    const Vector<Scalar>& answer = get_next_answer(accepts);
    if (!plan.value) {  // The team agrees on the root's answer, and measures its cost.
      plan.accepted_id = id;
      plan.trial = copy_vector(answer);
    } else if (proposal != answer) {
      plan.trial = copy_vector(proposal);
    }
    return plan;
  }

  /// On the root: the plan named `id` that proposes nothing, and `accepts` the trial point or not.
  [[nodiscard]] Plan make_next_plan(bool accepts, std::uint32_t id) const {
    if (accepts && plan_.trial) return {id, plan_.id, plan_.robot_count};
    return {id, plan_.accepted_id, plan_.robot_count, {}, plan_.value, plan_.gradient_norm};
  }

  [[nodiscard]] const Report& get_report() const { return report_; }
  [[nodiscard]] const Vector<Scalar>& get_answer() const { return *answer_; }

  /// Sets the team's cost and gradient norm at the answer, if they are known.
  void write_team_cost(Figures& figures) const {
    if (report_.is_invalidated || answer_id_ != plan_.accepted_id) return;
    figures.team_cost = plan_.value;
    figures.gradient_norm = plan_.gradient_norm;
  }

  void visit(auto& v) {
    const SharedVector<Scalar> previous_answer = answer_;
    v(answer_, answer_id_, plan_, report_);
    if (!v.expect(answer_.size() == previous_answer.size())) answer_ = previous_answer;
  }

 private:
  struct Sample {
    double value = 0;
    double slope = 0;  // The gradient times the segment that `evaluate_cost` was given.
  };

  [[nodiscard]] bool is_valid(const Report& total) const {
    return !total.is_invalidated && total.plan_id == plan_.id;
  }

  [[nodiscard]] SharedVector<Scalar> copy_vector(const Vector<Scalar>& x) const {
    return {pool_, x.size(), [&](Vector<Scalar>& out) { out = x; }};
  }

  // The cost at `x`, which is one end of the segment from `from` to `to`.
  Sample evaluate_cost(const Vector<Scalar>& x, const Vector<Scalar>& from,
                       const Vector<Scalar>& to, SharedVector<Scalar>* gradient = nullptr) {
    Sample sample;
    const SharedVector<Scalar> result(pool_, x.size(), [&](Vector<Scalar>& out) {
      sample = {(*cost_)(x, out), compute_slope(out, from, to)};
    });
    if (gradient != nullptr) *gradient = result;
    return sample;
  }

  // A value near zero may be the difference of large terms, so its rounding error is measured, at
  // a point far enough to change that error but show no curvature.
  double measure_value_noise(const Vector<Scalar>& x) {
    const double offset = std::sqrt(epsilon<Scalar>) * get_noise_fraction<Scalar>();
    const SharedVector<Scalar> nearby(
        pool_, x.size(), [&](Vector<Scalar>& out) { out = static_cast<Scalar>(1 - offset) * x; });
    const Sample from = evaluate_cost(x, x, *nearby);
    const Sample to = evaluate_cost(*nearby, x, *nearby);
    const double error = from.value - to.value + (from.slope + to.slope) / 2;
    return epsilon<Scalar> * std::abs(from.value) + (std::isfinite(error) ? std::abs(error) : 0);
  }

  void evaluate_trial() {
    const Vector<Scalar>& x = *plan_.trial;
    const double noise = measure_value_noise(*answer_) + measure_value_noise(x);
    const Sample base = evaluate_cost(*answer_, *answer_, x);
    SharedVector<Scalar> gradient;
    const Sample trial = evaluate_cost(x, *answer_, x, &gradient);
    if (!std::isfinite(trial.value) || !all_finite(*gradient)) return;
    report_.value = trial.value;
    report_.gradient = gradient;
    if (!std::isfinite(base.value)) return;  // Any point in the cost's domain is an improvement.
    report_.reduction = saturate(base.value - trial.value);
    report_.trapezoid = saturate(-(base.slope + trial.slope) / 2);
    report_.noise = saturate(noise_margin_ * noise);
  }

  Cost<Scalar>* cost_;
  double noise_margin_;
  std::shared_ptr<VectorPool<Scalar>> pool_ = std::make_shared<VectorPool<Scalar>>();
  SharedVector<Scalar> answer_;
  std::optional<std::uint32_t> answer_id_;  // The plan that had the answer as its trial point.
  Plan plan_;
  Report report_;
};

}  // namespace daho::detail
