#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "daho/detail/deterministic/admm_rule.hpp"
#include "daho/detail/deterministic/descent_monitor.hpp"
#include "daho/detail/newton/participant.hpp"

namespace daho::detail {

/// The optional parts of a sum or a decision. Checkpoint version 1 has only the ADMM parts,
/// which are not optional.
template <class Admm, class Newton, class Descent>
struct DeterministicParts {
  std::optional<Admm> admm{};
  std::optional<Newton> newton{};
  std::optional<Descent> descent{};

  void visit(auto& v) {
    if (v.version() >= 2) return v(admm, newton, descent);
    newton.reset();
    descent.reset();
    v(admm.emplace());
  }
};

/// DAHO's `Rule` for deterministic costs. docs/deterministic-rule.md has the equations.
///
/// Each decision of the team says which parts run:
///
/// - the Newton method, for a smooth and fixed cost of up to `newton.max_size` parameters;
/// - that and ADMM, when the search has failed, as at a kink. ADMM's iterates are the trial points;
/// - ADMM and a `DescentMonitor`, for more parameters;
/// - ADMM alone, for costs that keep changing, and on links so lossy that the team cannot complete
///   its sums. Only then is the answer not an accepted point.
template <class Scalar>
class DeterministicRule {
  using Admm = AdmmRule<Scalar>;

 public:
  using Link = typename Admm::Link;
  using EdgeMessage = typename Admm::EdgeMessage;
  using Neighbours = typename Admm::Neighbours;
  using Decision = DeterministicParts<CyclePlan, NewtonPlan, DescentPlan<Scalar>>;

  struct Aggregate : DeterministicParts<CycleReport, NewtonReport, DescentReport<Scalar>> {
    bool needs_admm = true;  ///< Some robot asks for ADMM alone.

    void add(const Aggregate& other) {
      add_part(this->admm, other.admm);
      add_part(this->newton, other.newton);
      add_part(this->descent, other.descent);
      needs_admm = needs_admm || other.needs_admm;
    }

    void visit(auto& v) {
      Aggregate::DeterministicParts::visit(v);
      if (v.version() >= 2) v(needs_admm);
    }

   private:
    static void add_part(auto& sum, const auto& term) {
      if (sum && term) return sum->add(*term);
      sum.reset();
    }
  };

  /// The objects in `setup`, and `parameters`, must outlive this.
  DeterministicRule(const Setup<Scalar>& setup, const DeterministicParameters& parameters)
      : parameters_(&parameters), setup_(&setup), planner_(setup, parameters) {
    if (setup.start.size() <= parameters.newton.max_size) {
      newton_.emplace(setup, parameters);
    } else {
      plans_admm_ = plans_descent_ = true;
      plans_newton_ = false;
      monitor_.emplace(setup, parameters.newton.noise_margin).evaluate_start();
      admm_.emplace(setup, parameters).evaluate_start();
    }
  }

  /// Whether the soft switch and DLAS start again under `decision`: the trust ratio has recovered,
  /// or there is no local solve to control.
  static bool restarts_parts(const Decision& decision) {
    return decision.admm ? decision.admm->resets_switch : decision.newton.has_value();
  }

  void write_message(const typename Neighbours::Entry* receiver,
                     std::optional<EdgeMessage>& message) const {
    if (!admm_) return message.reset();
    admm_->write_message(receiver, message);
  }

  std::optional<LocalSolveSummary> take_step(Neighbours& neighbours, int in_range_count,
                                             const LocalSolveSettings& settings) {
    if (newton_ && setup_->cost.changes() && newton_->detect_cost_change()) record_cost_change();
    update_fallback(neighbours);
    if (plans_newton_) newton_->evaluate_plan();
    if (!admm_) return std::nullopt;
    const auto summary = admm_->take_step(neighbours, in_range_count, settings);
    if (monitor_ && setup_->cost.changes() && admm_->has_cost_changed()) record_cost_change();
    return summary;
  }

  std::optional<Aggregate> make_contribution(const Neighbours& neighbours) {
    std::optional<Aggregate> contribution(std::in_place);
    contribution->needs_admm = admm_rounds_left_ > 0 || (is_admm_alone() && admm_->has_passed());
    if (plans_admm_) {
      contribution->admm = admm_->make_contribution(neighbours);
      if (!contribution->admm) return std::nullopt;
    }
    if (plans_newton_) contribution->newton = newton_->get_report();
    if (plans_descent_) contribution->descent = monitor_->get_report();
    return contribution;
  }

  void compute_decision(const Aggregate& total, Decision& decision, DecisionMetadata& metadata) {
    if (monitor_ && !total.needs_admm) return plan_descent(total, decision, metadata);
    decision.descent.reset();
    std::optional<AdmmProposal> proposal;
    if (plans_admm_ && plans_newton_) {
      proposal = {admm_->parameters().template cast<double>(), admm_->has_passed(),
                  admm_->has_stalled()};
    }
    if (total.needs_admm || !newton_) {
      decision.newton.reset();
    } else if (plans_newton_) {
      decision.newton =
          planner_.compute_plan(total.newton.value_or(NewtonReport{.is_invalidated = true}),
                                newton_->get_plan(), metadata, newton_->get_team_point(), proposal);
    } else {
      decision.newton = NewtonPlanner::make_first_plan(parameters().template cast<double>(),
                                                       metadata.robot_count);
    }
    const bool runs_admm = !decision.newton ||
                           decision.newton->stage == NewtonPlan::Stage::monitoring ||
                           (proposal && !decision.newton->has_result());
    if (!runs_admm) {
      decision.admm.reset();
      // No robot iterates between Newton plans, so each can apply one as soon as it arrives.
      metadata.effective_time -= static_cast<std::uint32_t>(metadata.flood_time);
    } else {
      plan_admm(total, decision, metadata);
    }
    if (decision.newton) planner_.assign_id(*decision.newton, metadata);
  }

  void apply_decision(const Decision& decision, const DecisionMetadata& metadata,
                      Neighbours& neighbours) {
    if (!decision.admm && !decision.newton) return;  // No decision has arrived yet.
    if (std::exchange(last_robot_count_, metadata.robot_count) == metadata.robot_count) {
      unstable_round_count_ = 0;
    }
    plans_newton_ = newton_ && decision.newton;
    plans_descent_ = monitor_ && decision.descent;
    plans_admm_ = decision.admm || !plans_newton_;
    if (plans_descent_) monitor_->apply_plan(*decision.descent);
    if (plans_newton_) newton_->apply_plan(*decision.newton);
    if (plans_admm_) start_admm(neighbours);
    if (decision.admm && decision.admm->id != 0) {  // Plan 0 only starts ADMM.
      admm_->apply_decision(*decision.admm, metadata, neighbours);
    }
    if (!plans_admm_ && admm_rounds_left_ == 0) admm_.reset();
    if (plans_newton_ ? newton_->has_result() : plans_descent_ && admm_->has_passed()) {
      has_unresolved_change_ = false;
    }
  }

  [[nodiscard]] double get_aggregation_weight() const {
    return admm_ ? admm_->get_aggregation_weight() : 1;
  }

  [[nodiscard]] Status get_status() const {
    if (!newton_ || is_admm_alone() || (admm_ && is_failure(admm_->get_status()))) {
      return admm_->get_status();
    }
    return newton_->get_status();
  }

  /// Sets the team's cost and gradient norm, if `parameters()` is an accepted point.
  void write_team_cost(Figures& figures) const {
    if (is_admm_alone()) return;
    newton_ ? newton_->write_team_cost(figures) : monitor_->write_team_cost(figures);
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const {
    if (is_admm_alone()) return admm_->parameters();
    return newton_ ? newton_->get_answer() : monitor_->get_answer();
  }

  [[nodiscard]] const Vector<Scalar>& iterate() const {
    return admm_ ? admm_->iterate() : newton_->get_answer();
  }

  void cost_changed() {
    if (admm_) admm_->cost_changed();
    record_cost_change();
  }

  void visit(auto& v) {
    if (v.version() < 2) use_admm_permanently();
    bool has_admm = admm_.has_value();
    if (v.version() >= 2) {
      v(has_admm, plans_admm_, plans_newton_, plans_descent_, admm_rounds_left_,
        unstable_round_count_, last_robot_count_, has_unresolved_change_, planner_);
      newton_ ? v(*newton_) : v(*monitor_);
    }
    if (!v.expect((has_admm || (!plans_admm_ && plans_newton_)) &&
                  !(newton_ ? plans_descent_ : plans_newton_))) {
      return use_admm_permanently();
    }
    if (!has_admm) return admm_.reset();
    if (!admm_) admm_.emplace(*setup_, *parameters_);
    v(*admm_);
  }

 private:
  static constexpr std::int64_t permanent = std::numeric_limits<std::int64_t>::max();

  [[nodiscard]] bool is_admm_alone() const {
    return admm_ && (!(plans_newton_ || plans_descent_) || admm_rounds_left_ > 0);
  }

  void plan_admm(const Aggregate& total, Decision& decision, DecisionMetadata& metadata,
                 const Vector<Scalar>* answer = nullptr) {
    if (!plans_admm_ || !total.admm) return void(decision.admm.emplace());
    admm_->compute_decision(*total.admm, decision.admm ? *decision.admm : decision.admm.emplace(),
                            metadata, answer);
  }

  void plan_descent(const Aggregate& total, Decision& decision, DecisionMetadata& metadata) {
    const auto report = total.descent.value_or(DescentReport<Scalar>{.is_invalidated = true});
    const int robot_count = metadata.robot_count;
    const auto& last = decision.admm;
    // A part of the team judges trial points on its own cost only once it has iterated as a group.
    const bool may_judge =
        robot_count == setup_->team_size ||
        (last && last->robot_count == robot_count && last->snapshot_interval > 0);
    const bool is_verifying = last && last->test.is_perturbed();
    const bool accepts =
        report.is_adopted || (may_judge && monitor_->is_descent(report, is_verifying));
    plan_admm(total, decision, metadata, &monitor_->get_next_answer(accepts));
    const std::uint32_t id = metadata.get_decision_id();
    // If robots have finished and left, their answer is the reference point, which was on trial.
    decision.descent =
        decision.admm->robot_count > robot_count
            ? monitor_->make_next_plan(accepts || is_verifying, id)
            : monitor_->compute_plan(report, accepts, robot_count, id, admm_->parameters());
  }

  // Decides whether this robot needs ADMM alone, whose iterate is then the start of the other
  // parts.
  void update_fallback(Neighbours& neighbours) {
    const auto timeout = parameters_->cycle_timeout * (setup_->team_size + 1);
    if (++unstable_round_count_ > timeout) admm_rounds_left_ = permanent;
    // A neighbour that runs ADMM before the team has planned it needs this robot to as well.
    const auto has_unplanned_message = [](const auto& n) {
      return n.message && n.message->plan_id == 0;
    };
    if (!admm_ && std::any_of(neighbours.begin(), neighbours.end(), has_unplanned_message)) {
      admm_rounds_left_ = std::max(admm_rounds_left_, parameters_->tracking_rounds);
    }
    if (admm_rounds_left_ > 0) {
      start_admm(neighbours);
      --admm_rounds_left_;
    }
    if (!is_admm_alone()) return;
    newton_ ? newton_->adopt_point(admm_->parameters())
            : monitor_->adopt_point(admm_->parameters());
  }

  // A cost that changes again before there is a result is tracked better by ADMM's iterate,
  // which moves in every round.
  void record_cost_change() {
    newton_ ? newton_->invalidate_result() : monitor_->invalidate_report();
    if (!std::exchange(has_unresolved_change_, true)) return;
    admm_rounds_left_ = std::max(admm_rounds_left_, parameters_->tracking_rounds);
  }

  void start_admm(Neighbours& neighbours) {
    if (admm_) return;
    // A failed search ends beside a kink, where the curvature would give far too large a penalty.
    const Setup<Scalar>& s = *setup_;
    const Vector<Scalar>& start = plans_admm_ && plans_newton_ ? s.start : newton_->get_answer();
    admm_.emplace(Setup<Scalar>{s.id, s.team_size, s.cost, start, s.options, s.peers_may_leave},
                  *parameters_);
    admm_->evaluate_start();
    for (auto& neighbour : neighbours) neighbour.link = {};
  }

  void use_admm_permanently() {
    if (!admm_) admm_.emplace(*setup_, *parameters_);
    plans_admm_ = true;
    plans_newton_ = plans_descent_ = false;
    admm_rounds_left_ = permanent;
  }

  const DeterministicParameters* parameters_;
  const Setup<Scalar>* setup_;
  NewtonPlanner planner_;
  std::optional<NewtonParticipant<Scalar>> newton_;  // Empty above `newton.max_size`.
  std::optional<DescentMonitor<Scalar>> monitor_;    // Empty up to that size.
  std::optional<Admm> admm_;                         // Empty while it does not run.
  bool plans_admm_ = false;                          // The parts of the team's last decision.
  bool plans_newton_ = true;
  bool plans_descent_ = false;
  std::int64_t admm_rounds_left_ = 0;      // While positive, this robot asks for ADMM alone.
  std::int64_t unstable_round_count_ = 0;  // Since two decisions in a row counted as many robots.
  int last_robot_count_ = 0;
  bool has_unresolved_change_ = false;  // The cost has changed since the last result.
};

}  // namespace daho::detail
