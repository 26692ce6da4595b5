#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "daho/consensus/relaxed_admm.hpp"
#include "daho/detail/deterministic/planner.hpp"

namespace daho::detail {

/// The ADMM part of `DeterministicRule`: relaxed ADMM with Anderson extrapolation, in cycles that
/// each follow one `CyclePlan`. docs/deterministic-admm.md has the equations.
///
/// The penalty is the plan's, times a multiplier that any robot may raise and its neighbours adopt.
/// The multiplier is the whole penalty until the first plan, and lets a robot with a concave cost
/// restore stability without waiting for a plan.
template <class Scalar>
class AdmmRule {
 public:
  struct Link {
    int edge = 0;          ///< The index in `RelaxedAdmm`, or 0 while it is not alive.
    double residual = -1;  ///< Of the last message in this cycle; negative if none has arrived.
    void visit(auto& v) { v(edge, residual); }
  };

  /// It is used only under the same plan and multiplier. A lost one is not sent again.
  struct EdgeMessage {
    std::uint32_t plan_id = 0;
    double penalty_multiplier = 0;
    Vector<Scalar> reflection;
    void visit(auto& v) { v(plan_id, penalty_multiplier, reflection); }
  };

  using Aggregate = CycleReport;
  using Decision = CyclePlan;
  using Neighbours = NeighbourTable<Link, EdgeMessage>;

  /// `parameters` must outlive this.
  AdmmRule(const Setup<Scalar>& setup, const DeterministicParameters& parameters)
      : parameters_(&parameters),
        solver_(setup, parameters.solver, parameters.penalty.max_concavity),
        planner_(setup, parameters),
        test_(setup.start, planner_.get_test_settings(), parameters.local_test),
        history_(parameters.anderson.max_state_size),
        admm_(setup.start, parameters.relaxation),
        drift_(parameters.tracking_rounds) {}

  /// Probes the cost. Call it once after construction, unless the state comes from a checkpoint.
  void evaluate_start() {
    solver_.evaluate_start();
    curvature_ = solver_.probe_curvature();
    test_.record_start(get_gradient(), curvature_);
    set_penalty_multiplier(curvature_.mean());
  }

  void write_message(const typename Neighbours::Entry* receiver,
                     std::optional<EdgeMessage>& message) const {
    if (is_idle()) return message.reset();
    if (!message) message.emplace();
    message->plan_id = plan_.id;
    message->penalty_multiplier = penalty_multiplier_;
    admm_.write_reflection(receiver != nullptr ? receiver->link.edge : 0, message->reflection);
  }

  /// One ADMM iteration. An idle robot skips it, until its cost changes or a neighbour resumes.
  std::optional<LocalSolveSummary> take_step(Neighbours& neighbours, int /*in_range_count*/,
                                             const LocalSolveSettings& settings) {
    const auto is_active = [this](const auto& n) { return has_current_message(n); };
    has_cost_changed_ = solver_.detect_cost_change();
    if (has_cost_changed_ ||
        (is_idle() && std::any_of(neighbours.begin(), neighbours.end(), is_active))) {
      invalidate_cycle();
    }
    drift_.count_round();
    const bool ends_frame =
        has_cost_changed_ &&
        drift_.record_change(iterate(), solver_.get_state().get_gradient_change());
    std::optional<LocalSolveSummary> summary;
    if (is_idle()) {
      count_round();
    } else {
      update_edges(neighbours);  // First, since the messages were written before any prediction.
      if (ends_frame) predict_drift();
      summary = solve_subproblem(settings);
    }
    is_round_counted_ = false;
    return summary;
  }

  std::optional<CycleReport> make_contribution(const Neighbours& neighbours) {
    if (plan_.snapshot_interval == 0) {
      CycleReport report{sum_curvature(curvature_, admm_.get_degree(), parameters_->penalty)};
      if (report.penalty.numerators.size() < curvature_.size()) report.curvature = curvature_;
      return report;
    }
    if (cycle_age_ < anderson::window * plan_.snapshot_interval) return std::nullopt;
    if (is_idle() || final_metrics_) {
      return {{.metrics = final_metrics_.value_or(ConvergenceMetrics{}),
               .penalty_multiplier = penalty_multiplier_}};
    }
    double edge_residual = 0;
    for (const auto& neighbour : neighbours) {
      if (neighbour.link.edge > 0 && neighbour.link.residual < 0) return std::nullopt;
      edge_residual = std::max(edge_residual, neighbour.link.residual);
    }
    ConvergenceMetrics metrics =
        test_.update_metrics(problem_.proximal_center, admm_.get_state(), get_gradient());
    const double remaining_step =
        test_.measure_remaining_step(solver_.get_state().get_residual(), problem_.total_penalty);
    metrics.max_residual = std::max({metrics.max_residual, edge_residual, remaining_step});
    metrics.has_concavity = statistics_.concavity > 0;
    if (planner_.is_team_finished(plan_, metrics, 0)) final_metrics_ = metrics;
    return {{.penalty = statistics_,
             .products = history_.compute_products(),
             .metrics = metrics,
             .penalty_multiplier = penalty_multiplier_,
             .drift = drift_.compute_statistics(problem_.total_penalty),
             .lacks_scales = scales_id_ != plan_.scales_id,
             .has_recovered = has_recovered_}};
  }

  /// The perturbation test passes only if `answer`, where there is one, is at its reference point.
  void compute_decision(CycleReport total, CyclePlan& plan, DecisionMetadata& metadata,
                        const Vector<Scalar>* answer) {
    ConvergenceMetrics& metrics = total.metrics;
    if (answer != nullptr && plan.robot_count == metadata.robot_count &&
        plan.test.is_ended_by(metrics, metadata.tree_depth, planner_.get_test_settings())) {
      metrics.distance = std::max(metrics.distance, test_.measure_distance(*answer));
    }
    planner_.update_plan(total, plan, metadata, cycle_age_);
  }

  void apply_decision(const CyclePlan& plan, const DecisionMetadata& metadata,
                      Neighbours& neighbours) {
    update_edges(neighbours);  // This round's messages were written under the last plan.
    // A plan that covers absent robots holds only for those that have ended their part of the test.
    const bool is_covered = plan.robot_count == metadata.robot_count || final_metrics_ || is_idle();
    if (plan.base_id != plan_.get_next_base_id() || !is_covered) invalidate_cycle();
    final_metrics_.reset();
    plan_ = plan;
    tree_depth_ = std::max(metadata.tree_depth, 0);
    update_scales();
    move_state();
    set_penalty_multiplier(plan.penalty.is_initialized() ? 1 : penalty_multiplier_);
    if (plan.snapshot_interval > 0) {
      curvature_.resize(0);
    } else if (curvature_.size() == 0) {
      curvature_ = solver_.probe_curvature();
    }
    for (auto& neighbour : neighbours) neighbour.link.residual = -1;
    history_.begin_cycle(admm_.get_state());
    cycle_start_state_ = admm_.get_state();
    statistics_ = {};
    cycle_age_ = 0;
    has_recovered_ = true;
  }

  [[nodiscard]] double get_aggregation_weight() const { return solver_.get_aggregation_weight(); }

  [[nodiscard]] Status get_status() const {
    if (is_failure(solver_.get_status())) return solver_.get_status();
    if (!is_idle()) return Status::running;
    return planner_.get_team().qualify_status(has_passed() ? Status::converged : Status::stalled,
                                              plan_.robot_count);
  }

  /// Whether the last step found that the cost has changed.
  [[nodiscard]] bool has_cost_changed() const { return has_cost_changed_; }

  [[nodiscard]] bool has_passed() const { return test_.has_passed(); }
  [[nodiscard]] bool has_stalled() const { return test_.has_stalled(); }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return test_.select_answer(iterate()); }
  [[nodiscard]] const Vector<Scalar>& iterate() const { return solver_.get_state().get_point(); }

  void cost_changed() {
    solver_.cost_changed();
    has_blended_ = false;
    invalidate_cycle();
  }

  void visit(auto& v) {
    v(solver_, planner_, plan_, test_, history_, admm_, cycle_start_state_, curvature_, statistics_,
      penalty_multiplier_, cycle_age_, needs_larger_penalty_);
    if (v.version() >= 2) {
      v(final_metrics_, scales_, scales_id_, drift_, tree_depth_, has_recovered_, has_blended_);
    } else {
      final_metrics_.reset();
      plan_.scales_id = scales_id_ = 0;
      scales_ = {};
      has_recovered_ = has_blended_ = false;
    }
    v.expect(cycle_age_ >= 0 && (curvature_.size() == iterate().size() ||
                                 (curvature_.size() == 0 && plan_.snapshot_interval > 0)));
  }

 private:
  [[nodiscard]] const Vector<Scalar>& get_gradient() const {
    return solver_.get_state().get_gradient();
  }

  // Once the test has ended, the robot takes no steps and sends no edge messages.
  [[nodiscard]] bool is_idle() const { return test_.has_passed() || test_.has_stalled(); }

  [[nodiscard]] bool has_current_message(const typename Neighbours::Entry& neighbour) const {
    return neighbour.message != nullptr && neighbour.message->plan_id == plan_.id;
  }

  void count_round() { cycle_age_ = std::min(cycle_age_, 1 << 30) + 1; }

  void invalidate_cycle() {
    test_.invalidate_test();
    final_metrics_.reset();
    history_.clear();
  }

  // Eq. 6 for each message. The first call in a round also advances the cycle.
  void update_edges(Neighbours& neighbours) {
    // The dual of an inactive link holds the robot at an answer that may be final.
    if (!final_metrics_ && !is_idle()) reindex_edges(neighbours);
    for (const auto& n : neighbours) {
      if (has_current_message(n) && n.message->penalty_multiplier > penalty_multiplier_) {
        set_penalty_multiplier(n.message->penalty_multiplier);
      }
    }
    for (auto& n : neighbours) {
      if (n.link.edge == 0 || !has_current_message(n)) continue;
      if (n.message->penalty_multiplier != penalty_multiplier_) continue;
      n.link.residual = admm_.update_edge_variable(
          n.link.edge, n.message->reflection,
          [this](Eigen::Index index, double residual) { return test_.normalize(index, residual); });
    }
    if (std::exchange(needs_larger_penalty_, false)) {
      set_penalty_multiplier(parameters_->penalty.concavity_growth * penalty_multiplier_);
    }
    if (!std::exchange(is_round_counted_, true) && plan_.snapshot_interval > 0) advance_cycle();
  }

  void advance_cycle() {
    count_round();
    if (cycle_age_ % plan_.snapshot_interval == 0) {
      history_.take_snapshot(admm_.get_state(), admm_.get_penalty());
    }
    if (cycle_age_ != anderson::window * plan_.snapshot_interval) return;
    // Without duals the penalty only falls, which would make subgradient steps diverge.
    if (admm_.get_degree() == 0 && solver_.is_nonsmooth()) return;
    const double concavity = statistics_.concavity;
    statistics_ =
        sum_state_changes(cycle_start_state_, admm_.get_state(), admm_.get_penalty(), scales_,
                          parameters_->solver.line_search.noise_epsilons, parameters_->penalty);
    statistics_.concavity = concavity;
  }

  // Eq. 5.
  LocalSolveSummary solve_subproblem(const LocalSolveSettings& settings) {
    admm_.write_subproblem(problem_);
    const LocalSolveSummary summary = solver_.minimize(problem_, settings);
    // Gradient steps inflate a small parameter's recorded magnitude, and so its allowed error.
    // The costs that need them do so in the second-order phase too.
    has_blended_ = has_blended_ || settings.blend_weight > 0;
    if (has_blended_) test_.clear_magnitudes();
    test_.record_step(problem_.proximal_center, iterate(), get_gradient());
    admm_.set_iterate(iterate());
    if (solver_.take_model_mismatch() || settings.blend_weight == 0) has_recovered_ = false;
    const double concavity = solver_.take_concavity();
    statistics_.concavity = std::max(statistics_.concavity, concavity);
    needs_larger_penalty_ = concavity > parameters_->penalty.max_concavity;
    return summary;
  }

  // Takes the local solver to the state's iterate.
  void move_solver() {
    admm_.write_subproblem(problem_);
    solver_.move_to_proximal_center(problem_);
    admm_.set_iterate(iterate());
  }

  // Prediction-correction: the optimum of a cost that keeps changing often moves on as it last did.
  void predict_drift() {
    if (penalty_multiplier_ == 0) return;
    const Vector<Scalar>& move = drift_.get_move();
    admm_.write_subproblem(problem_);
    const std::optional<TrialStep> trial = solver_.measure_step(move, problem_);
    if (!trial) return;
    drift_.record_curvature(trial->sy - trial->ss);
    // The errors of a prediction decay only as they cross the tree, so a short frame takes less.
    const double crossings = static_cast<double>(drift_.get_frame_rounds()) / (tree_depth_ + 1.0);
    admm_.shift_state(move,
                      plan_.prediction_gain * std::min(crossings, parameters_->max_prediction));
    move_solver();
  }

  // Without the team's scales, the two ends of an edge disagree on its penalty until a new probe.
  void update_scales() {
    if (plan_.scales_id == plan_.id || plan_.scales_id == 0) {
      scales_ = std::exchange(plan_.scales, {});
      scales_id_ = plan_.scales_id;
    } else if (plan_.scales_id != scales_id_) {
      invalidate_cycle();
    }
  }

  // Applies the new plan's extrapolation, and then its perturbation.
  void move_state() {
    const PerturbationTest& test = plan_.test;
    const bool is_extrapolated = history_.extrapolate(plan_.coefficients, admm_.get_state());
    if (test.starts_attempt()) save_reference_point();
    if (test_.apply_test(test, plan_.id, admm_.get_state()) || is_extrapolated) {
      move_solver();
    }
    if (test.starts_attempt()) test_.record_gradient_response(get_gradient());
    if (test.resets_duals()) admm_.reset_duals();
    // Extrapolation from the earlier snapshots would undo the perturbation or the reset.
    if (test.starts_trial() || test.resets_duals()) history_.clear();
  }

  void save_reference_point() {
    solver_.audit_gradient();
    // Too low a curvature would allow too large an error. Local secants include the coupling
    // between parameters, which a robot without links measures separately.
    Eigen::ArrayXd curvature = solver_.probe_curvature_bound(admm_.get_degree() > 0);
    for (Eigen::Index k = 0; k < curvature.size(); ++k) {
      curvature[k] = std::max<double>(curvature[k], admm_.get_total_penalty(k));
    }
    const bool is_cost_varying = solver_.probe_for_variation();
    test_.set_reference(admm_.get_state(), get_gradient(), curvature, is_cost_varying);
  }

  // Gives the links that are alive the edge numbers from 1. A dead link loses its dual.
  void reindex_edges(Neighbours& neighbours) {
    int degree = 0;
    bool is_unchanged = true;
    for (const auto& n : neighbours) {
      is_unchanged = is_unchanged && n.link.edge == (n.is_alive() ? ++degree : 0);
    }
    if (is_unchanged && degree == admm_.get_degree()) return;
    std::vector<int> previous_edges;
    for (auto& n : neighbours) {
      if (n.is_alive()) previous_edges.push_back(n.link.edge);
      n.link.edge = n.is_alive() ? static_cast<int>(previous_edges.size()) : 0;
      if (!n.is_alive()) n.link.residual = -1;
    }
    admm_.set_edges(previous_edges);
    cycle_start_state_ = admm_.get_state();
    history_.clear();
  }

  // With a multiplier of 0, as for a linear cost, the robot waits to receive a neighbour's.
  void set_penalty_multiplier(double multiplier) {
    constexpr double max_multiplier = 1e100;  // It must stay finite to be sent.
    penalty_multiplier_ = std::min(multiplier, max_multiplier);
    const bool has_changed = admm_.set_penalty([this](Eigen::Index index) {
      const double planned =
          plan_.penalty.get_value(index, iterate().size()) * scales_.get_value(index);
      return penalty_multiplier_ > 0 ? clamp_penalty<Scalar>(penalty_multiplier_ * planned) : 0;
    });
    if (has_changed) history_.clear();
  }

  const DeterministicParameters* parameters_;
  DeterministicSolver<Scalar> solver_;
  CyclePlanner<Scalar> planner_;
  CyclePlan plan_;
  Eigen::ArrayXd curvature_;  // Empty unless the plan probes it.
  PenaltyScales scales_;
  std::uint32_t scales_id_ = 0;
  LocalPerturbationTest<Scalar> test_;
  anderson::History<Scalar> history_;
  RelaxedAdmm<Scalar> admm_;
  Drift<Scalar> drift_;
  typename RelaxedAdmm<Scalar>::State cycle_start_state_;
  PenaltyStatistics statistics_;
  double penalty_multiplier_ = 0;
  int tree_depth_ = 0;
  int cycle_age_ = 0;  // In rounds.
  bool needs_larger_penalty_ = false;
  bool has_blended_ = false;    // Since the cost last changed.
  bool has_recovered_ = false;  // In all of this cycle so far; see `CycleReport`.
  // What the robot has reported in this cycle, if that may have ended the whole team's test.
  std::optional<ConvergenceMetrics> final_metrics_;

  // These last for one round.
  bool is_round_counted_ = false;
  bool has_cost_changed_ = false;
  DiagonalSubproblem<Scalar> problem_;
};

}  // namespace daho::detail
