#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>

#include "daho/core/network.hpp"
#include "daho/core/status.hpp"
#include "daho/core/vector.hpp"
#include "daho/detail/error.hpp"

namespace daho {

class Processes;

/// The maximum number of robots.
inline constexpr int max_robots = 1'000'000;

/// The maximum number of parameters. The formats count a message's bytes in 32 bits.
inline constexpr int max_parameters = 250'000'000;

namespace detail {

inline void require_robot_count(std::int64_t count) {
  if (count >= 1 && count <= max_robots) return;
  require(false, "the number of robots", count, make_string("from 1 to ", max_robots));
}

}  // namespace detail

/// The settings that all methods share. A method's own constants are in the method.
struct Options {
  /// The run ends after this many rounds. No method's steps depend on it.
  int max_rounds = 20'000;

  /// The relative error allowed in each parameter. 0 follows the scalar: 1e-8 for `double`, and
  /// 1e-3 for `float`.
  double tolerance = 0;

  /// The maximum number of threads; 0 is one for each core. Small problems stay on one. The results
  /// do not depend on it.
  int threads = 0;

  /// Determines the batches' keys and the network's faults.
  std::uint64_t seed = 0;

  /// The faults to simulate.
  Network network{};

  /// Called after each round, on the caller's thread. The run stops when it returns false.
  std::function<bool(const Progress&)> observer{};

  /// The processes that share the team, from `daho::mpi::processes()`. Empty: this one runs it all.
  std::shared_ptr<Processes> processes{};

  /// `tolerance`, with its default filled in.
  template <class Scalar>
  [[nodiscard]] double tolerance_for() const {
    if (tolerance > 0) return tolerance;
    return sizeof(Scalar) < sizeof(double) ? 1e-3 : 1e-8;
  }

  /// Throws `std::invalid_argument` unless these are valid for `robot_count` robots.
  void check(int robot_count) const {
    detail::require_robot_count(robot_count);
    detail::require(max_rounds >= 0, "options.max_rounds", max_rounds, "at least 0");
    detail::require(tolerance >= 0 && tolerance < 1, "options.tolerance", tolerance,
                    "at least 0 and below 1");
    detail::require(threads >= 0, "options.threads", threads, "at least 0");
    network.check(robot_count);
  }
};

}  // namespace daho
