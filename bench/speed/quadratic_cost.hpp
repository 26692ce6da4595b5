#pragma once

#include <cstdint>

namespace speed {

/// A quadratic of any size that stores no data and is cheap, so that a timing measures the
/// optimizer. Its curvature differs between the two halves of `x`, and between robots.
struct QuadraticCost {
  int robot;

  template <class V>
  double operator()(const V& x, V& gradient) const {
    using Scalar = typename V::Scalar;
    const auto center = static_cast<Scalar>(1 + robot % 7);
    const auto half_size = x.size() / 2;
    const auto curvature = static_cast<Scalar>(2 + robot % 3);
    gradient = x.array() - center;
    const double value =
        gradient.squaredNorm() + (curvature - 1) * gradient.head(half_size).squaredNorm();
    gradient.head(half_size) *= curvature;
    return value / 2;
  }
};

/// `QuadraticCost` as a sampled cost. The batch shifts its center and curvature.
struct SampledQuadraticCost {
  int robot;

  [[nodiscard]] int sample(std::uint64_t key) const { return robot + static_cast<int>(key % 2); }

  template <class V>
  double operator()(const V& x, V& gradient, int batch) const {
    return QuadraticCost{batch}(x, gradient);
  }
};

}  // namespace speed
