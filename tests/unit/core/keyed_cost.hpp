#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <daho/core/random.hpp>
#include <memory>

/// A weighted, sampled cost whose batch is move-only.
struct KeyedCost {
  double scale = 1;

  [[nodiscard]] static std::unique_ptr<double> sample(std::uint64_t key) {
    return std::make_unique<double>(daho::Random(key).uniform());
  }
  [[nodiscard]] double weight() const { return scale; }
  double operator()(const Eigen::Vector2d& x, Eigen::Vector2d& gradient,
                    const std::unique_ptr<double>& batch) const {
    gradient = *batch * x;
    return *batch * x.squaredNorm() / 2;
  }
};
