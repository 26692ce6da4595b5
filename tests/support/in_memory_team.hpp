#pragma once

#include <cstddef>
#include <daho/daho.hpp>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "frames.hpp"

namespace support {

/// A team of `daho::Robot`s and a transport between them, on one thread.
template <class V>
struct InMemoryTeam {
  template <class CostFactory, class Method = daho::Daho>
  InMemoryTeam(daho::Graph team_graph, const CostFactory& cost_of, const V& start,
               const daho::Options& options = {}, const Method& method = {})
      : graph(std::move(team_graph)), is_running(graph.size(), true) {
    make_robot = [=, size = graph.size()](int id) {
      return daho::Robot<V>(id, size, cost_of(id), start, options, method);
    };
    for (int id = 0; id < graph.size(); ++id) robots.push_back(make_robot(id));
  }

  /// Runs one exchange. A robot stops once its `step()` returns false. Returns whether any robot is
  /// still running.
  bool exchange() {
    for (int from = 0; from < graph.size(); ++from) {
      for (const int to : graph.neighbours(from)) {
        if (!is_running[from]) continue;
        const auto message = robots[from].message_for(to);
        if (!is_cut || !is_cut(from, to)) send(to, message);
      }
    }
    std::erase_if(delayed_messages, [&](DelayedMessage& message) {
      if (message.remaining_delay-- == 0 && is_running[message.to])
        robots[message.to].receive(message.bytes);
      return message.remaining_delay < 0;
    });
    for (int id = 0; id < graph.size(); ++id) is_running[id] = is_running[id] && robots[id].step();
    return std::ranges::contains(is_running, true);
  }

  /// Runs `exchange_count` exchanges, or fewer if all robots stop.
  void run(int exchange_count = 30'000) {
    while (exchange_count-- > 0 && exchange()) continue;
  }

  [[nodiscard]] std::vector<V> get_parameters() const {
    std::vector<V> parameters;
    for (const auto& robot : robots) parameters.push_back(robot.parameters());
    return parameters;
  }

  [[nodiscard]] bool all_have_status(daho::Status status) const {
    return std::ranges::all_of(robots, [&](const auto& robot) { return robot.status() == status; });
  }

  void send(int to, std::span<const std::byte> bytes) {
    if (random.uniform() < loss) return;
    if (delay > 0)
      return delayed_messages.push_back({to, random.below(delay + 1), copy_bytes(bytes)});
    if (is_running[to]) robots[to].receive(bytes);
  }

  struct DelayedMessage {
    int to;
    int remaining_delay;
    daho::Bytes bytes;
  };

  daho::Graph graph;
  std::vector<bool> is_running;
  std::function<daho::Robot<V>(int)> make_robot;
  std::vector<daho::Robot<V>> robots;
  std::vector<DelayedMessage> delayed_messages;
  std::function<bool(int from, int to)> is_cut;  ///< Whether a link drops all messages now.
  double loss = 0;
  int delay = 0;
  daho::Random random{1};
};

}  // namespace support
