#pragma once

#include <string_view>

#include "daho/core/method.hpp"
#include "daho/detail/iterate_average.hpp"
#include "daho/methods/constants.hpp"

namespace daho {

/// Any method, with a running mean of its iterates as the answer, to reduce the sampling noise.
/// The mean is never sent, so the run itself is the same. While the method reports
/// `converged`, `stationary`, `partial` or `stalled`, the answer is the method's own, which that
/// status describes.
template <class Method>
struct Averaged {
  static constexpr std::string_view name = Method::name;
  static constexpr bool directed = detail::DirectedMethod<Method>;
  static constexpr bool has_stopping_rule = !detail::LacksStoppingRule<Method>;
  static constexpr bool is_biased_by_loss = detail::BiasedByLoss<Method>;

  Method method{};  ///< The method that runs.

  /// The mean spans about the last 1 / recency of the rounds so far. 0 takes no mean.
  double recency = 15;

  /// Throws `std::invalid_argument` if a constant is out of range.
  void check(const Options& options) const {
    detail::require_within("Averaged::recency", recency, 0, 1e9);
    if constexpr (requires { method.check(options); }) method.check(options);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(Archive& v) {
    if constexpr (requires { method.visit(v); }) v(method);
    v(recency);
  }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  class Robot : public Method::template Robot<Scalar, Sampled> {
    using Base = typename Method::template Robot<Scalar, Sampled>;

   public:
    Robot(const Averaged& averaged, const Setup<Scalar>& setup)
        : Base(averaged.method, setup), recency_(averaged.recency) {
      if (recency_ > 0) average_.value = setup.start;
    }

    bool step(const Inbox<typename Base::Message>& inbox) {
      if (!Base::step(inbox)) return false;
      if (recency_ > 0) average_.add(Base::parameters(), recency_, has_final_answer() ? 1 : 0);
      return true;
    }

    [[nodiscard]] const Vector<Scalar>& iterate() const {
      if constexpr (requires(const Base& base) { base.iterate(); }) return Base::iterate();
      return Base::parameters();
    }

    [[nodiscard]] const Vector<Scalar>& parameters() const {
      return recency_ > 0 && !has_final_answer() ? average_.value : Base::parameters();
    }

    [[nodiscard]] Figures figures() const
      requires requires(const Base& base) { base.figures(); }
    {
      Figures result = Base::figures();
      if (&parameters() == &average_.value) result.team_cost = result.gradient_norm = std::nullopt;
      return result;
    }

    void visit(Archive& v) {
      Base::visit(v);
      if (recency_ > 0) v.sized(average_.value, average_.count);
    }

   private:
    [[nodiscard]] bool has_final_answer() const {
      Status status = Status::running;
      if constexpr (requires(const Base& base) { base.figures(); }) {
        status = Base::figures().status;
      }
      return is_verdict(status) || status == Status::partial;
    }

    double recency_;
    detail::IterateAverage<Scalar, int> average_;
  };
};

}  // namespace daho
