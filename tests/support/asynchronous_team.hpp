#pragma once

#include <algorithm>
#include <cstdint>
#include <daho/daho.hpp>
#include <limits>
#include <map>
#include <utility>
#include <vector>

namespace support {

/// The timing and the faults of an `AsynchronousTeam`. Times are in milliseconds.
struct TransportSettings {
  std::vector<double> step_times;  ///< The time that each robot's `step()` takes.
  double receive_timeout = 0;      ///< How long a robot waits for `ready()`.
  double latency = 0;
  double jitter = 0;      ///< Step times and latencies vary by up to this fraction.
  double loss = 0;        ///< The fraction of the time in which a one-way link drops messages.
  double burst_time = 1;  ///< The duration of one such interval.
  std::uint64_t seed = 0;
};

/// A discrete-event simulation of `daho::Robot`s that each run the loop of docs/deploying.md.
template <class V>
class AsynchronousTeam {
 public:
  AsynchronousTeam(daho::Graph graph, std::vector<daho::Robot<V>> robots,
                   TransportSettings settings)
      : graph_(std::move(graph)),
        robots_(std::move(robots)),
        settings_(std::move(settings)),
        random_(settings_.seed),
        processes_(robots_.size()) {}

  /// Runs until every robot's `step()` has returned false.
  void run() {
    while (true) {
      int next = 0;
      for (int id = 1; id < graph_.size(); ++id) {
        if (get_wake_time(id) < get_wake_time(next)) next = id;
      }
      if (get_wake_time(next) == never) return;
      resume(next, get_wake_time(next));
    }
  }

  [[nodiscard]] const std::vector<daho::Robot<V>>& get_robots() const { return robots_; }

 private:
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Process {
    double time = 0;  // When its step ends or, while it is receiving, its deadline.
    bool is_receiving = false;
    std::multimap<double, daho::Bytes> inbox;  // By time of arrival.
  };

  [[nodiscard]] double get_wake_time(int id) const {
    const Process& process = processes_[id];
    if (!process.is_receiving || process.inbox.empty()) return process.time;
    return std::min(process.time, process.inbox.begin()->first);
  }

  void resume(int id, double now) {
    auto& [time, is_receiving, inbox] = processes_[id];
    if (!std::exchange(is_receiving, true)) {
      for (const int to : graph_.neighbours(id)) send(id, to, now);
      time = now + settings_.receive_timeout;
    }
    for (; !inbox.empty() && inbox.begin()->first <= now; inbox.erase(inbox.begin())) {
      robots_[id].receive(inbox.begin()->second);
    }
    if (now < time && !robots_[id].ready()) return;
    is_receiving = false;
    time = robots_[id].step() ? now + add_jitter(settings_.step_times[id]) : never;
  }

  void send(int from, int to, double now) {
    const auto message = robots_[from].message_for(to);
    const auto interval = static_cast<std::int64_t>(now / settings_.burst_time);
    const bool is_lost =
        daho::Random(daho::hash_combine(settings_.seed, from, to, interval)).uniform() <
        settings_.loss;
    if (is_lost || processes_[to].time == never) return;
    processes_[to].inbox.emplace(now + add_jitter(settings_.latency),
                                 daho::Bytes(message.begin(), message.end()));
  }

  double add_jitter(double time) { return time * (1 + settings_.jitter * random_.uniform(-1, 1)); }

  daho::Graph graph_;
  std::vector<daho::Robot<V>> robots_;
  TransportSettings settings_;
  daho::Random random_;
  std::vector<Process> processes_;
};

}  // namespace support
