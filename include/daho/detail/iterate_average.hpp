#pragma once

#include <algorithm>

#include "daho/core/vector.hpp"

namespace daho::detail {

/// Polynomial-decay average of iterates, over about the last 1 / recency of them. `Count` is the
/// type in which its owner's checkpoints store the count.
template <class Scalar, class Count>
struct IterateAverage {
  Vector<Scalar> value;
  Count count = 0;

  /// value += max(recency / (count + recency), min_weight) * (x - value).
  void add(const Vector<Scalar>& x, double recency, double min_weight) {
    const double weight = std::max(recency / (count++ + recency), min_weight);
    value += static_cast<Scalar>(weight) * (x - value);
  }
};

}  // namespace daho::detail
