#pragma once

#include <Eigen/Core>
#include <initializer_list>

namespace support {

inline Eigen::VectorXd make_vector(std::initializer_list<double> entries) {
  return Eigen::Map<const Eigen::VectorXd>(entries.begin(), std::ssize(entries));
}

inline double sign(double x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

}  // namespace support
