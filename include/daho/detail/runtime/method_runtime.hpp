#pragma once

// Where the user's types are checked and erased, so that the drivers compile once for each scalar.

#include <Eigen/Core>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "daho/core/method.hpp"
#include "daho/detail/runtime/robot_runtime.hpp"

namespace daho::detail {

/// The `RobotRuntime` of one method. The method's `visit` is compiled only if `HasCheckpoints`.
template <class Method, class Scalar, bool IsSampled, bool HasCheckpoints>
class MethodRuntime final : public RobotRuntime<Scalar> {
  using State = typename Method::template Robot<Scalar, IsSampled>;
  using Message = typename State::Message;

  struct MessageModel final : AnyMessage {
    Message fields{};

    // Otherwise GCC inlines a copy at each virtual call, which only adds compile time.
    [[gnu::noinline]] void visit(Archive& archive) override { archive.sized(fields); }
    [[nodiscard]] std::unique_ptr<AnyMessage> create_message() const override {
      return std::unique_ptr<AnyMessage>(new MessageModel());
    }
  };

 public:
  /// `method` and `config` must outlive this.
  MethodRuntime(const Method& method, const RunConfig<Scalar>& config, int id, Cost<Scalar> cost)
      : RobotRuntime<Scalar>(
            config, id, std::move(cost), MessageModel().create_message(),
            requires { requires State::stays_finite; }),
        method_(&method) {
    this->restart();
  }

  std::size_t write_message(int to, AnyMessage& message) const override {
    Message& fields = static_cast<MessageModel&>(message).fields;
    std::as_const(*state_).write(to, fields);
    return count_bytes(fields);
  }

 private:
  // When it is fully inlined, the size of the fixed fields folds to a constant.
  [[gnu::flatten]] static std::size_t count_bytes(Message& fields) { return encoded_size(fields); }

  void construct_method(const Setup<Scalar>& setup) override {
    state_ = std::make_unique<State>(*method_, setup);
  }

  bool step_method(int out_degree) override {
    const std::span<Peer> peers = this->get_mailbox().get_peers();
    inbox_.resize(peers.size());
    std::size_t count = 0;
    for (Peer& peer : peers) {
      if (!std::exchange(peer.is_unread, false)) continue;
      inbox_[count++] = {peer.id, &static_cast<const MessageModel&>(*peer.message).fields};
    }
    return state_->step(Inbox<Message>{{inbox_.data(), count}, out_degree});
  }

  void notify_method_of_cost_change() override {
    if constexpr (requires { state_->cost_changed(); }) state_->cost_changed();
  }

  void visit_method([[maybe_unused]] Archive& archive) override {
    if constexpr (HasCheckpoints) archive(*state_);
  }

  [[nodiscard]] StateVersions get_state_versions() const override {
    StateVersions versions;
    if constexpr (requires { State::state_version; }) versions = {State::state_version};
    if constexpr (requires { State::min_state_version; }) versions.min = State::min_state_version;
    return versions;
  }

  [[nodiscard]] const Vector<Scalar>& get_method_answer() const override {
    return std::as_const(*state_).parameters();
  }

  [[nodiscard]] const Vector<Scalar>* find_method_iterate() const override {
    const State& state = *state_;
    if constexpr (requires { state.iterate(); }) return &state.iterate();
    return nullptr;
  }

  [[nodiscard]] Figures get_method_figures() const override {
    const State& state = *state_;
    if constexpr (requires { state.figures(); }) return state.figures();
    return {};
  }

  const Method* method_;
  std::unique_ptr<State> state_;
  std::vector<ReceivedMessage<Message>> inbox_;
};

/// Validates the arguments, and throws `std::invalid_argument` for misuse.
template <class Method, class Scalar, bool IsSampled, bool HasCheckpoints>
std::unique_ptr<RunConfig<Scalar>> make_run_config(int robot_count, Vector<Scalar> start,
                                                   const Options& options, const Method& method) {
  options.check(robot_count);
  require(all_finite(start), "the start", "infinite or not a number", "finite");
  if constexpr (requires { method.check(options); }) method.check(options);

  using State = typename Method::template Robot<Scalar, IsSampled>;
  auto config =
      std::make_unique<RunConfig<Scalar>>(robot_count, std::move(start), options, IsSampled);
  config->method_name = Method::name;
  if constexpr (requires(Method copy, Archive& v) { copy.visit(v); }) {
    config->method_constants = encode(method);
  }
  config->has_stopping_rule =
      !LacksStoppingRule<Method> && requires(const State& state) { state.figures(); };
  config->is_biased_by_loss = BiasedByLoss<Method>;
  config->make_robot = [method, self = config.get()](int id, Cost<Scalar> cost) {
    return std::unique_ptr<RobotRuntime<Scalar>>(
        new MethodRuntime<Method, Scalar, IsSampled, HasCheckpoints>(method, *self, id,
                                                                     std::move(cost)));
  };
  return config;
}

/// Evaluates the expression `start`, after checking its size.
template <class Start>
Vector<typename Start::Scalar> evaluate_start(const Eigen::MatrixBase<Start>& start) {
  require(start.size() >= 1 && start.size() <= max_parameters, "the size of the start",
          start.size(), make_string("from 1 to ", max_parameters));
  return start;
}

/// Whether costs of type `F`, on vectors of type `V`, suit the method. If not, exactly one
/// `static_assert` gives the cause.
template <class V, class F, class Start, class Method>
constexpr bool check_argument_types() {
  constexpr bool is_valid_start =
      std::is_floating_point_v<typename V::Scalar> && Start::ColsAtCompileTime == 1;
  static_assert(is_valid_start, "daho: the start must be a column vector of float or double");
  if constexpr (is_valid_start) {
    if constexpr (check_cost_type<F, V>()) {
      constexpr bool is_method = MethodOf<Method, typename V::Scalar, IsSampledCost<F, V>>;
      static_assert(is_method, "daho: the method does not satisfy the concept daho::MethodOf");
      return is_method;
    }
  }
  return false;
}

/// `x` as the user's vector type: a reference if the types are the same, and otherwise a copy.
template <class V>
std::conditional_t<std::is_same_v<V, Vector<typename V::Scalar>>, const V&, V> to_user_vector(
    const Vector<typename V::Scalar>& x) {
  return x;
}

}  // namespace daho::detail
