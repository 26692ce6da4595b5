#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <daho/core/random.hpp>
#include <functional>
#include <vector>

#include "support/catch.hpp"

/// Slow networks in double, one point at a time, against which the fast ones are checked.
namespace reference {

using Values = std::vector<double>;
using Loss = std::function<double(const Values& x)>;

inline Values to_double(const Eigen::VectorXf& x) { return {x.data(), x.data() + x.size()}; }

/// Dense layers with a ReLU between each two.
inline Values evaluate_mlp(const double* x, Values in, const std::vector<int>& widths) {
  for (std::size_t layer = 0; layer < widths.size(); ++layer) {
    Values out(widths[layer]);
    for (const double input : in) {
      for (double& output : out) output += *x++ * (layer > 0 ? std::max(input, 0.0) : input);
    }
    for (double& output : out) output += *x++;
    in = out;
  }
  return in;
}

/// Compares `gradient` with central differences of `loss`, along a random direction in each of the
/// parts (a layer's weights or biases) whose sizes are given.
inline void check_gradient(const Loss& loss, const Eigen::VectorXf& x,
                           const Eigen::VectorXf& gradient, const std::vector<int>& segment_sizes) {
  constexpr double step = 1e-8;  // small enough that no ReLU changes sign
  daho::Random random(7);
  int first = 0;
  for (const int size : segment_sizes) {
    Values x_plus = to_double(x);
    Values x_minus = x_plus;
    double derivative = 0;
    double squared_norm = 0;
    for (int i = first; i < first + size; ++i) {
      const double direction = random.normal();
      x_plus[i] += step * direction;
      x_minus[i] -= step * direction;
      derivative += direction * gradient[i];
      squared_norm += gradient[i] * gradient[i];
    }
    CAPTURE(first, size);
    CHECK_THAT(derivative, WithinAbs((loss(x_plus) - loss(x_minus)) / (2 * step),
                                     1e-4 * std::sqrt(squared_norm) + 1e-6));
    first += size;
  }
  CHECK(first == x.size());
}

/// Whether no entry is denormal, infinite or NaN.
inline bool is_all_normal(const Eigen::VectorXf& x) {
  return std::all_of(x.data(), x.data() + x.size(),
                     [](float value) { return value == 0 || std::isnormal(value); });
}

}  // namespace reference
