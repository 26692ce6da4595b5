#pragma once

#include <concepts>
#include <span>
#include <string_view>

#include "daho/core/archive.hpp"
#include "daho/core/cost.hpp"
#include "daho/core/options.hpp"
#include "daho/core/status.hpp"
#include "daho/core/vector.hpp"

namespace daho {

/// The arguments of a method's robot. The objects that it refers to outlive the robot.
template <class Scalar>
struct Setup {
  int id;                       ///< From 0 to `team_size - 1`.
  int team_size;                ///< The number of robots.
  Cost<Scalar>& cost;           ///< This robot's cost.
  const Vector<Scalar>& start;  ///< The team's start, or the answer in a checkpoint; see `RobotOf`.
  const Options& options;       ///< The run's options.
  /// Whether robots that have finished stop sending, as `Robot`s do. In the simulator they do not.
  bool peers_may_leave = false;
};

namespace detail {

template <class Message>
struct ReceivedMessage {
  int from;
  const Message* message;
};

}  // namespace detail

/// The `[from, message]` pairs that a robot received in one exchange.
template <class Message>
struct Inbox {
  /// At most one for each sender, in order of id. None is older than one delivered before.
  std::span<const detail::ReceivedMessage<Message>> messages;
  /// How many robots this one wrote to.
  int out_degree = 0;

  [[nodiscard]] auto begin() const { return messages.begin(); }
  [[nodiscard]] auto end() const { return messages.end(); }
};

/// The state machine of one robot, with no I/O, threads or clocks. In each exchange a driver calls
/// `write` for every robot in range, and then `step`, which says whether it ended a round.
///
/// A `Message` lists its fields in `visit`, and so does the robot. It may also have
/// `Figures figures() const`, `void cost_changed()`, and `static constexpr bool stays_finite`, true
/// if its parameters always are.
///
/// `static constexpr std::uint32_t state_version`, by default 1, is the version of those fields,
/// and `min_state_version`, by default the same, is the oldest that `visit` reads. A checkpoint in
/// any other version rebuilds the robot with its stored answer as `Setup::start`.
template <class R, class Scalar>
concept RobotOf = requires(R& robot, const R& view, typename R::Message& message,
                           const Inbox<typename R::Message>& inbox, Archive& archive) {
  view.write(0, message);
  { robot.step(inbox) } -> std::same_as<bool>;
  { view.parameters() } -> std::convertible_to<const Vector<Scalar>&>;
  message.visit(archive);
  robot.visit(archive);
};

/// A method is a value that holds its constants, and names its robot:
/// `template <class Scalar, bool Sampled> using Robot`, built from the method and a `Setup`.
///
/// It may also have `void check(const Options&) const`, which throws for constants or faults that
/// it cannot work with, `visit`, which lists the constants, and the `static constexpr bool` members
/// `directed`, `has_stopping_rule` and `is_biased_by_loss`.
template <class M, class Scalar, bool Sampled>
concept MethodOf = RobotOf<typename M::template Robot<Scalar, Sampled>, Scalar> &&
                   std::constructible_from<typename M::template Robot<Scalar, Sampled>, const M&,
                                           const Setup<Scalar>&> &&
                   std::convertible_to<decltype(M::name), std::string_view>;

namespace detail {

/// Whether a method works on one-way links.
template <class M>
concept DirectedMethod = requires { requires M::directed; };

/// Whether a method declares that its `figures` never report `Status::converged`.
template <class M>
concept LacksStoppingRule = requires { requires !M::has_stopping_rule; };

/// Whether a method declares that lost or late messages move its answer. The report then says so.
template <class M>
concept BiasedByLoss = requires { requires M::is_biased_by_loss; };

}  // namespace detail

}  // namespace daho
