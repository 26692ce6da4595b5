#pragma once

#include <optional>
#include <utility>

#include "daho/core/method.hpp"
#include "daho/detail/rule.hpp"
#include "daho/local/dlas.hpp"

namespace daho::detail {

/// One robot of DAHO (Algorithm 1). A `Rule` does the ADMM update and the local solve, or takes
/// part in a Newton cycle. The trust ratio, the soft switch and DLAS set the local solve's blend
/// weight and step size, from team means that `Consensus` computes.
template <Rule RuleType, template <class Aggregate, class Decision> class Consensus>
class DahoRobot {
  using EdgeMessage = typename RuleType::EdgeMessage;

  struct Aggregate {
    Ratio trust_ratio;
    Ratio step_size;
    bool has_switched = false;
    typename RuleType::Aggregate rule{};

    void add(const Aggregate& other) {
      trust_ratio.add(other.trust_ratio);
      step_size.add(other.step_size);
      has_switched = has_switched || other.has_switched;
      rule.add(other.rule);
    }
    void visit(auto& v) { v(trust_ratio, step_size, has_switched, rule); }
  };

  struct Decision {
    double trust_ratio = 1;
    double step_size = 0;
    bool has_switched = false;  // Some robot has switched, so one that joins late does too.
    typename RuleType::Decision rule{};

    void visit(auto& v) { v(trust_ratio, step_size, has_switched, rule); }
  };

 public:
  using TeamConsensus = Consensus<Aggregate, Decision>;

  static constexpr bool stays_finite = true;  // No rule moves to a point that is not finite.

  struct Message {
    bool is_receiving = false;  ///< The sender gets the receiver's messages.
    typename TeamConsensus::Message consensus;
    std::optional<EdgeMessage> edge;

    void visit(auto& v) { v(is_receiving, consensus, edge); }
  };

  DahoRobot(RuleType rule, TeamConsensus consensus, const SoftSwitch& soft_switch,
            const PartParameters& parts, const FailureDetector::Parameters& failure_detector = {})
      : parts_(parts),
        initial_switch_(soft_switch),
        rule_(std::move(rule)),
        neighbours_(failure_detector),
        consensus_(std::move(consensus)),
        switch_(soft_switch),
        trust_ratio_(parts.trust_ratio),
        dlas_(parts.initial_step_size, parts.step_size_safety, parts.step_size_smoothing),
        step_size_(dlas_.step()) {}

  void write(int to, Message& message) const {
    const auto* receiver = neighbours_.find(to);
    message.is_receiving = receiver != nullptr && receiver->detector.is_receiving();
    consensus_.write_message(to, receiver ? receiver->wave : WaveState{}, message.consensus);
    if (consensus_.is_blocking()) return message.edge.reset();
    rule_.write_message(receiver, message.edge);
  }

  bool step(const Inbox<Message>& inbox) {
    const bool is_new_round = !consensus_.is_blocking();
    neighbours_.begin_step();
    for (const auto& [from, message] : inbox) {
      const EdgeMessage* edge = message->edge ? &*message->edge : nullptr;
      auto& sender = neighbours_.record_message(from, message->is_receiving, edge);
      consensus_.read_message(message->consensus, sender, neighbours_);
    }
    if (consensus_.advance_clock()) apply_decision(consensus_.get_decision());
    if (is_new_round) take_step(inbox.out_degree);
    consensus_.aggregate(
        neighbours_, [this] { return make_contribution(); },
        [this](const Aggregate& total, auto& decision) { compute_decision(total, decision); });
    return !consensus_.is_blocking();
  }

  [[nodiscard]] const auto& parameters() const { return rule_.parameters(); }
  [[nodiscard]] const auto& iterate() const { return rule_.iterate(); }

  [[nodiscard]] Figures figures() const {
    Figures figures{.status = rule_.get_status(),
                    .counted = consensus_.get_decision().robot_count,
                    .phase = switch_.get_phase(),
                    .blend = switch_.get_blend_weight(),
                    .trust_ratio = consensus_.get_decision().value.trust_ratio,
                    .step_size = step_size_};
    if constexpr (requires { rule_.write_team_cost(figures); }) rule_.write_team_cost(figures);
    return figures;
  }

  void cost_changed() { rule_.cost_changed(); }

  void visit(auto& v) {
    v(rule_, neighbours_);
    consensus_.visit(v, neighbours_);
    v(switch_, trust_ratio_, dlas_, step_size_);
  }

 private:
  // The switch is decided here. It counts only the rounds in which the rule takes a step.
  void take_step(int in_range_count) {
    SoftSwitch next_switch = switch_;
    next_switch.update(consensus_.get_decision().value.trust_ratio);
    const auto summary =
        rule_.take_step(neighbours_, in_range_count, {next_switch.get_blend_weight(), step_size_});
    if (!summary) return;
    switch_ = next_switch;
    if (switch_.get_phase() != Phase::admm) trust_ratio_.update(summary->reduction);
    dlas_.update(summary->lipschitz);
  }

  std::optional<Aggregate> make_contribution() {
    auto contribution = rule_.make_contribution(neighbours_);
    if (!contribution) return std::nullopt;
    const double weight = rule_.get_aggregation_weight();
    return Aggregate{.trust_ratio = {weight * trust_ratio_.get_value(), weight},
                     .step_size = {weight * dlas_.step(), weight},
                     .has_switched = switch_.get_phase() == Phase::admm,
                     .rule = std::move(*contribution)};
  }

  void compute_decision(const Aggregate& total, TeamDecision<Decision>& decision) {
    decision.value.trust_ratio = total.trust_ratio.value_or(1);
    decision.value.step_size = total.step_size.value_or(step_size_);
    rule_.compute_decision(total.rule, decision.value.rule, decision);
    decision.value.has_switched = total.has_switched && !restarts_parts(decision.value);
    if (restarts_parts(decision.value)) decision.value.trust_ratio = 1;
  }

  void apply_decision(const TeamDecision<Decision>& decision) {
    if (decision.value.step_size > 0) step_size_ = decision.value.step_size;
    if (decision.value.has_switched) switch_.finish_blend();
    if (restarts_parts(decision.value)) restart_parts();
    rule_.apply_decision(decision.value.rule, decision, neighbours_);
  }

  static bool restarts_parts([[maybe_unused]] const Decision& decision) {
    if constexpr (requires { RuleType::restarts_parts(decision.rule); }) {
      return RuleType::restarts_parts(decision.rule);
    }
    return false;
  }

  // The team is back in its second-order phase, so later local solves start without history.
  void restart_parts() {
    switch_ = initial_switch_;
    trust_ratio_ = TrustRatio(parts_.trust_ratio);
    dlas_ = Dlas(parts_.initial_step_size, parts_.step_size_safety, parts_.step_size_smoothing);
    step_size_ = dlas_.step();
  }

  PartParameters parts_;
  SoftSwitch initial_switch_;
  RuleType rule_;
  NeighbourTable<typename RuleType::Link, EdgeMessage> neighbours_;
  TeamConsensus consensus_;
  SoftSwitch switch_;
  TrustRatio trust_ratio_;
  Dlas dlas_;
  double step_size_;  // The team's mean of the robots' DLAS step sizes.
};

}  // namespace daho::detail
