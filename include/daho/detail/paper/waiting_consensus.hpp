#pragma once

#include <type_traits>
#include <utility>
#include <vector>

#include "daho/consensus/ratio_consensus.hpp"
#include "daho/detail/consensus/neighbour_table.hpp"
#include "daho/detail/consensus/team_decision.hpp"

namespace daho::detail {

/// Calls `function` on each number that the `visit` of `value` lists, recursively.
template <class T>
void for_each_number(T& value, const auto& function) {
  if constexpr (std::is_arithmetic_v<T>) {
    function(value);
  } else {
    auto visitor = [&](auto&... fields) { (for_each_number(fields, function), ...); };
    value.visit(visitor);
  }
}

/// The published consensus: a round does not end until `RatioConsensus` has summed its aggregates.
/// It needs two-way links that lose nothing. A round in which the team is split decides nothing.
///
/// Each field of `Aggregate` is summed as a number, so a `bool` becomes "any robot's".
template <class Aggregate, class Decision>
class WaitingConsensus {
 public:
  using Message = RatioConsensus::Message;

  WaitingConsensus(int id, int team_size)
      : team_size_(team_size), ratio_consensus_(id, team_size) {}

  void write_message(int /*to*/, const WaveState& /*receiver*/, Message& message) const {
    message = ratio_consensus_.message();
  }

  void read_message(const Message& message, const auto& /*sender*/, const auto& /*neighbours*/) {
    ratio_consensus_.receive(message);
    ++degree_;
  }

  /// Returns whether the last round made a decision, which takes effect now.
  bool advance_clock() { return std::exchange(has_pending_decision_, false); }

  void aggregate(const auto& /*neighbours*/, const auto& make_contribution,
                 const auto& compute_decision) {
    const int degree = std::exchange(degree_, 0);
    if (is_blocking()) {
      ratio_consensus_.step(degree);
    } else {
      auto contribution = make_contribution();
      if (!contribution) return;
      terms_.clear();
      for_each_number(*contribution,
                      [&](auto field) { terms_.push_back(static_cast<double>(field)); });
      ratio_consensus_.begin(terms_);
    }
    if (ratio_consensus_.sums().empty()) return;
    auto sum = ratio_consensus_.sums().begin();
    Aggregate total{};
    for_each_number(total, [&]<class T>(T& field) { field = static_cast<T>(*sum++); });
    ++decision_.epoch;
    decision_.robot_count = team_size_;
    compute_decision(std::as_const(total), decision_);
    has_pending_decision_ = true;
  }

  [[nodiscard]] const TeamDecision<Decision>& get_decision() const { return decision_; }

  [[nodiscard]] bool is_blocking() const { return ratio_consensus_.waiting(); }

  /// Lists the state between two rounds.
  void visit(auto& v, const auto& /*neighbours*/) { v(decision_, has_pending_decision_); }

 private:
  int team_size_;
  RatioConsensus ratio_consensus_;
  int degree_ = 0;
  std::vector<double> terms_;
  TeamDecision<Decision> decision_;
  bool has_pending_decision_ = false;
};

}  // namespace daho::detail
