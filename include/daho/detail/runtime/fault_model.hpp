#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "daho/core/network.hpp"
#include "daho/core/random.hpp"

namespace daho::detail {

/// The faults of `options.network`. Each is a hash of the seed and of its link and exchange, so it
/// is the same on any thread or process, and after a checkpoint.
class FaultModel {
 public:
  struct Parameters {
    /// The silence timeout, in units of the mean time between deliveries plus the maximum delay.
    double silence_timeout_factor = 20;
  };

  struct DeliveryOutcome {
    int copy_count = 1;
    std::array<int, 2> delays{};  ///< Of each copy, in rounds.
  };

  /// One robot's state in the current round.
  struct RobotState {
    bool is_present = true;          ///< It is not in an outage.
    bool is_active = true;           ///< It sends and steps.
    bool restarts = false;           ///< It loses its state first.
    std::uint64_t partition_id = 0;  ///< Equal for robots that no partition separates.
  };

  /// `network` must outlive this.
  FaultModel(const Network& network, std::uint64_t seed, int robot_count)
      : network_(&network), seed_(seed), robots_(static_cast<std::size_t>(robot_count)) {
    set_round(0);
  }

  void set_round(int round) {
    round_ = round;
    std::fill(robots_.begin(), robots_.end(), RobotState{});
    for (const SlowRobot& slow : network_->slow) {
      if (round % slow.period != 0) robots_[slow.robot].is_active = false;
    }
    for (const Outage& outage : network_->outages) {
      RobotState& robot = robots_[outage.robot];
      if (is_in_effect(outage)) robot.is_present = robot.is_active = false;
      robot.restarts |= outage.until == round && outage.from < round && !outage.keeps_state;
    }
    for (const Partition& partition : network_->partitions) {
      if (!is_in_effect(partition)) continue;
      for (const int robot : partition.side) robots_[robot].partition_id |= 1U;
      for (RobotState& robot : robots_) robot.partition_id = hash_combine(robot.partition_id) << 1U;
    }
  }

  [[nodiscard]] int get_round() const { return round_; }
  const RobotState& operator[](int robot) const { return robots_[robot]; }

  /// Whether an outage or a partition begins or ends after this round.
  [[nodiscard]] bool has_pending_events() const {
    const auto is_pending = [this](const auto& fault) {
      return fault.from > round_ || (fault.until > round_ && fault.until != forever);
    };
    bool is_any_pending = false;
    for (const Outage& outage : network_->outages) is_any_pending |= is_pending(outage);
    for (const Partition& partition : network_->partitions) is_any_pending |= is_pending(partition);
    return is_any_pending;
  }

  /// Whether a robot is absent, or partitioned from another, in this round.
  [[nodiscard]] bool is_team_split() const {
    for (const RobotState& robot : robots_) {
      if (!robot.is_present || robot.partition_id != robots_[0].partition_id) return true;
    }
    return false;
  }

  /// Whether the first `round_count` rounds have a fault after which the two ends of a link can
  /// have made different updates: a lost or late message, or a robot that skips rounds or loses its
  /// state. A partition affects both ends alike, and duplicates are dropped.
  [[nodiscard]] bool has_one_sided_faults(int round_count) const {
    bool has_fault = network_->loss > 0 || network_->delay > 0 || get_max_period() > 1;
    for (const Outage& outage : network_->outages) {
      has_fault = has_fault || (outage.from < outage.until && outage.until < round_count);
    }
    return has_fault && round_count > 0;
  }

  /// The rounds within which a working link almost surely delivers a message.
  [[nodiscard]] double get_silence_timeout() const {
    const double factor = Parameters{}.silence_timeout_factor;
    const double attempt_count = network_->loss < 1 ? factor / (1 - network_->loss) : 0;
    return attempt_count * std::max(network_->burst, get_max_period()) + factor * network_->delay;
  }

  [[nodiscard]] DeliveryOutcome draw_outcome(int from, int to, std::int64_t exchange) const {
    const bool is_reachable =
        robots_[to].is_present && robots_[from].partition_id == robots_[to].partition_id;
    if (!is_reachable || is_lost(from, to, exchange)) return {0};
    if (network_->delay == 0 && network_->duplicates == 0) return {};
    Random random(hash_combine(seed_, delay_stream, from, to, exchange));
    return {random.uniform() < network_->duplicates ? 2 : 1,
            {random.below(network_->delay + 1), random.below(network_->delay + 1)}};
  }

 private:
  static constexpr int delay_stream = 1, burst_offset_stream = 2, loss_stream = 3;

  [[nodiscard]] bool is_in_effect(const auto& fault) const {
    return round_ >= fault.from && round_ < fault.until;
  }

  [[nodiscard]] int get_max_period() const {
    int period = 1;
    for (const SlowRobot& slow : network_->slow) period = std::max(period, slow.period);
    return period;
  }

  [[nodiscard]] bool is_lost(int from, int to, std::int64_t exchange) const {
    if (network_->loss == 0) return false;
    const int offset =
        Random(hash_combine(seed_, burst_offset_stream, from, to)).below(network_->burst);
    const std::int64_t burst_index = (exchange + offset) / network_->burst;
    return Random(hash_combine(seed_, loss_stream, from, to, burst_index)).uniform() <
           network_->loss;
  }

  const Network* network_;
  std::uint64_t seed_;
  int round_ = 0;
  std::vector<RobotState> robots_;
};

}  // namespace daho::detail
