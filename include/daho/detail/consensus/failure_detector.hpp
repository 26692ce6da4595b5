#pragma once

#include <algorithm>
#include <cstdint>

namespace daho::detail {

/// An adaptive timeout that decides whether a link works in both directions.
///
/// A link that is never dropped gives a wrong answer after a crash, and a fixed timeout gives one
/// on intermittent links. So after a silence of s steps the timeout rises towards
/// min_timeout + silence_factor * s. The rise is bounded, so only recurring outages take it far.
class FailureDetector {
 public:
  /// Timeouts are in the robot's own steps.
  struct Parameters {
    std::int64_t min_timeout = 16;    ///< The timeout of a new link.
    std::int64_t silence_factor = 2;  ///< The margin on a silence that the link came back from.
    std::int64_t max_growth = 4;      ///< The factor by which one outage can raise the timeout.
    /// A longer timeout falls by 1 with each message. Below this, waiting for a dead link costs
    /// less than dropping the dual of a live one.
    std::int64_t max_permanent_timeout = 256;
  };

  /// Call once a step, before `record_message`.
  void count_step() {
    steps_since_message_ = std::min(steps_since_message_ + 1, max_step_count);
    steps_since_ack_ = std::min(steps_since_ack_ + 1, max_step_count);
  }

  /// Records a message. `is_acknowledged` is the sender's `is_receiving()`.
  void record_message(bool is_acknowledged, const Parameters& parameters) {
    steps_since_message_ = 0;
    timeout_ = std::max(timeout_, static_cast<int>(parameters.min_timeout));
    if (!is_acknowledged) return;
    if (timeout_ > parameters.max_permanent_timeout) --timeout_;
    const auto target = parameters.min_timeout + parameters.silence_factor * steps_since_ack_;
    const auto limit = std::min<std::int64_t>(parameters.max_growth * timeout_, max_step_count - 1);
    timeout_ = std::max(timeout_, static_cast<int>(std::min(target, limit)));
    steps_since_ack_ = 0;
  }

  /// Whether the neighbour's messages arrive.
  [[nodiscard]] bool is_receiving() const { return steps_since_message_ <= timeout_; }

  /// Whether messages arrive in both directions.
  [[nodiscard]] bool is_alive() const { return steps_since_ack_ <= timeout_; }

  /// The steps since the last message; 0 if one arrived for this step.
  [[nodiscard]] int get_silence() const { return steps_since_message_; }

  void visit(auto& v) {
    v(steps_since_message_, steps_since_ack_, timeout_);
    v.expect(std::min(steps_since_message_, steps_since_ack_) >= 0 &&
             std::max(steps_since_message_, steps_since_ack_) <= max_step_count);
  }

 private:
  static constexpr int max_step_count = 100'000'000;  // The counters saturate here.

  int steps_since_message_ = 0;
  int steps_since_ack_ = 0;
  int timeout_ = 0;
};

}  // namespace daho::detail
