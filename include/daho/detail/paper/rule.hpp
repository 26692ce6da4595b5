#pragma once

#include <optional>

#include "daho/consensus/summed_dual.hpp"
#include "daho/core/method.hpp"
#include "daho/detail/paper/local_solver.hpp"
#include "daho/detail/rule.hpp"

namespace daho::detail {

/// The `Rule` of Algorithm 1 as published: both phases share one dual (Eq. 6 and 10).
template <class Scalar, class Method>
class PaperRule {
 public:
  struct Empty {
    void add(const Empty& /*other*/) {}
    void visit(auto& /*v*/) {}
  };

  using Link = Empty;
  using EdgeMessage = Payload<Scalar>;
  using Aggregate = Empty;
  using Decision = Empty;
  using Neighbours = NeighbourTable<Link, EdgeMessage>;

  PaperRule(const Method& method, const Setup<Scalar>& setup)
      : solver_(method, setup), dual_(setup.start.size()) {}

  void write_message(const typename Neighbours::Entry* /*receiver*/,
                     std::optional<EdgeMessage>& message) const {
    (message ? *message : message.emplace()).refer_to(iterate());
  }

  std::optional<LocalSolveSummary> take_step(const Neighbours& neighbours, int /*in_range_count*/,
                                             const LocalSolveSettings& settings) {
    for (const auto& neighbour : neighbours) {
      if (neighbour.message != nullptr) dual_.add(iterate(), **neighbour.message);
    }
    return solver_.minimize(dual_.update(iterate(), solver_.get_penalty()), settings);
  }

  /// The team waits for consensus only while the trust ratio can still change something.
  [[nodiscard]] std::optional<Empty> make_contribution(const Neighbours& /*neighbours*/) const {
    return solver_.needs_trust_ratio() ? std::optional(Empty{}) : std::nullopt;
  }

  // The rule has no decision of its own, and keeps no curvature between rounds.
  static void compute_decision(const auto&... /*unused*/) {}
  static void apply_decision(const auto&... /*unused*/) {}
  static void cost_changed() {}

  [[nodiscard]] static double get_aggregation_weight() { return 1; }
  [[nodiscard]] Status get_status() const { return solver_.get_status(); }
  [[nodiscard]] const Vector<Scalar>& parameters() const { return iterate(); }
  [[nodiscard]] const Vector<Scalar>& iterate() const { return solver_.get_iterate(); }

  void visit(auto& v) { v.sized(solver_, dual_); }

 private:
  PaperSolver<Scalar, Method> solver_;
  SummedDual<Scalar> dual_;
};

}  // namespace daho::detail
