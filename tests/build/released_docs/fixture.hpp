// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <source_location>
#include <stdexcept>
#include <string>

namespace released_docs {

/// Throws, with the caller's file and line, unless `condition` is true.
inline void expect(bool condition, std::source_location caller = std::source_location::current()) {
  if (condition) return;
  throw std::runtime_error(std::string(caller.file_name()) + ":" + std::to_string(caller.line()) +
                           ": the expected condition is false");
}

/// Whether `function()` throws an `Exception`.
template <class Exception>
bool throws(const auto& function) {
  try {
    function();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

/// |x - center|^2 / 2, with center = (1 + robot, 2).
struct QuadraticCost {
  int robot = 0;

  double operator()(const Eigen::VectorXd& x, Eigen::VectorXd& gradient) const {
    gradient = x - Eigen::Vector2d(1 + robot, 2);
    return gradient.squaredNorm() / 2;
  }
};

inline constexpr auto cost_of = [](int robot) { return QuadraticCost{robot}; };
inline const Eigen::VectorXd start = Eigen::VectorXd::Zero(2);

/// Whether `x` minimizes the sum of the costs of robots 0 to robot_count - 1.
inline bool is_optimal(const Eigen::VectorXd& x, int robot_count, double tolerance = 1e-6) {
  return x.isApprox(Eigen::Vector2d((1 + robot_count) / 2.0, 2), tolerance);
}

}  // namespace released_docs
