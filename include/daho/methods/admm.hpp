#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "daho/consensus/relaxed_admm.hpp"
#include "daho/core/method.hpp"
#include "daho/detail/sorted_by_id.hpp"
#include "daho/local/quasi_newton.hpp"
#include "daho/methods/constants.hpp"

namespace daho {

/// Consensus ADMM with a fixed penalty and exact local solves, for deterministic costs.
///
/// It is `RelaxedAdmm` with a scalar penalty R. Without loss, and with a relaxation of 1/2, that is
/// Eq. 5 and 6 with R = 2 rho. With loss it still reaches the optimum of convex costs. It has no
/// stopping rule.
struct Admm {
  static constexpr std::string_view name = "admm";
  static constexpr bool has_stopping_rule = false;

  double penalty = 1;       ///< R.
  double relaxation = 0.5;  ///< a, between 0 and 1. Plain ADMM is 1/2.
  double accuracy = 1e-6;   ///< A local solve ends when its gradient has fallen by this factor.

  /// Throws `std::invalid_argument` if a constant is out of range.
  void check(const Options& /*options*/) const {
    require_positive("Admm::penalty", penalty);
    detail::require(relaxation > 0 && relaxation < 1, "Admm::relaxation", relaxation,
                    "between 0 and 1");
    detail::require_within("Admm::accuracy", accuracy, 0, 0.5);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(penalty, relaxation, accuracy); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  class Robot;
};

template <class Scalar, bool Sampled>
class Admm::Robot {
  static_assert(!Sampled, "daho: Admm needs deterministic costs; for sampled ones it is Dinno");

 public:
  using Message = Vector<Scalar>;

  Robot(const Admm& method, const Setup<Scalar>& setup)
      : method_(method),
        cost_(&setup.cost),
        x_(setup.start),
        admm_(x_, method.relaxation),
        solver_(x_.size(), pair_count) {
    problem_.dual.setZero(x_.size());
    solver_.restart(1 / method.penalty);
  }

  void write(int to, Message& message) const {
    const Link* link = detail::find_by_id(links_, to);
    admm_.write_reflection(link != nullptr ? link->edge : 0, message);
  }

  bool step(const Inbox<Message>& inbox) {
    for (const auto& [from, message] : inbox) {
      admm_.update_edge_variable(find_or_add_edge(from), *message, [](auto...) { return 0.0; });
    }
    const auto degree = static_cast<Scalar>(links_.size());
    problem_.proximal_center = x_;
    for (const Link& link : links_) {
      problem_.proximal_center += (admm_.get_state().col(link.edge).matrix() - x_) / degree;
    }
    problem_.total_penalty = static_cast<Scalar>(method_.penalty) * degree;
    const Reduction reduction =
        solver_.minimize(*cost_, problem_, x_, max_iteration_count, method_.accuracy);
    admm_.set_iterate(x_);
    has_diverged_ = !std::isfinite(reduction.actual + reduction.predicted);
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return x_; }
  [[nodiscard]] Figures figures() const {
    return {has_diverged_ ? Status::diverged : Status::running};
  }

  void visit(Archive& v) {
    std::vector<StoredLink> stored;
    for (const Link& link : links_) stored.push_back({link.id, admm_.get_state().col(link.edge)});
    v.sized(x_, stored, solver_, has_diverged_);
    if (!v.reading() || !v.expect(true)) return;
    admm_ = {x_, method_.relaxation};
    links_.clear();
    for (const auto& [id, edge_variable] : stored) {
      const int edge = find_or_add_edge(id);
      admm_.get_state().col(edge) = edge_variable;
    }
  }

 private:
  static constexpr int pair_count = 20;            // The memory of the local L-BFGS.
  static constexpr int max_iteration_count = 100;  // Of one local solve.

  struct Link {
    int id = 0;
    int edge = 0;
  };

  struct StoredLink {
    int id = 0;
    Vector<Scalar> edge_variable;

    void visit(auto& v) { v(id, edge_variable); }
  };

  int find_or_add_edge(int id) {
    int& edge = detail::find_or_add(links_, id).edge;
    if (edge == 0) edge = admm_.add_edge();
    return edge;
  }

  Admm method_;
  Cost<Scalar>* cost_;
  Vector<Scalar> x_;
  RelaxedAdmm<Scalar> admm_;
  std::vector<Link> links_;
  Subproblem<Scalar> problem_;
  QuasiNewton<Scalar> solver_;
  bool has_diverged_ = false;
};

}  // namespace daho
