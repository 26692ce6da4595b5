#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <locale>
#include <memory>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include "daho/core/cost.hpp"
#include "daho/core/options.hpp"
#include "daho/detail/io/fingerprint.hpp"
#include "daho/detail/runtime/any_topology.hpp"

namespace daho::detail {

template <class Scalar>
class RobotRuntime;

/// What all robots of a team have in common, with the method's type erased.
template <class Scalar>
struct RunConfig {
  int robot_count = 0;
  Vector<Scalar> start;
  Options options;
  bool is_sampled = false;
  bool peers_may_leave = false;  ///< See `Setup`.
  std::string_view method_name{};
  Bytes method_constants{};
  bool has_stopping_rule = false;
  bool is_biased_by_loss = false;
  /// Builds the robot with an id and a cost. This object must outlive it.
  std::function<std::unique_ptr<RobotRuntime<Scalar>>(int, Cost<Scalar>)> make_robot{};

  /// The settings that robots must share to exchange messages, apart from the start.
  [[nodiscard]] RunFingerprint make_team_fingerprint() const {
    std::ostringstream tolerance;
    tolerance.imbue(std::locale::classic());
    tolerance << options.tolerance_for<Scalar>();
    return {{"method", std::string(method_name)},
            {"choice of the method's constants", format_hash(method_constants)},
            {"scalar", std::is_same_v<Scalar, float> ? "float" : "double"},
            {"kind of cost", is_sampled ? "sampled" : "deterministic"},
            {"number of robots", std::to_string(robot_count)},
            {"seed", std::to_string(options.seed)},
            {"tolerance", tolerance.str()}};
  }

  [[nodiscard]] RunFingerprint make_robot_fingerprint(int id) const {
    RunFingerprint entries = make_fingerprint("Robot");
    entries.push_back({"robot", std::to_string(id)});
    return entries;
  }

  [[nodiscard]] RunFingerprint make_optimizer_fingerprint(AnyTopology& topology) const {
    std::uint64_t edge_hash = 0;
    for (int i = 0; topology.is_fixed() && i < robot_count; ++i) {
      for (const int j : topology.load_links(0).neighbours(i))
        edge_hash = hash_combine(edge_hash, i, j);
    }
    RunFingerprint entries = make_fingerprint("Optimizer");
    entries.push_back({"graph", format_hash(encode(edge_hash))});
    entries.push_back({"choice of options.network", format_hash(encode(options.network))});
    return entries;
  }

  [[nodiscard]] RunFingerprint make_fingerprint(const char* class_name) const {
    RunFingerprint entries = make_team_fingerprint();
    entries.push_back({"class", class_name});
    entries.push_back({"number of parameters", std::to_string(start.size())});
    entries.push_back(make_start_entry(start));
    return entries;
  }
};

}  // namespace daho::detail
