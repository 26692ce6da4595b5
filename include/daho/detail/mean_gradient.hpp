#pragma once

#include "daho/core/cost.hpp"

namespace daho::detail {

/// Sets `mean` to the mean gradient of `batch_count` new batches at `x`.
template <class Scalar>
void compute_mean_gradient(Cost<Scalar>& cost, const Vector<Scalar>& x, int batch_count,
                           Vector<Scalar>& mean, Vector<Scalar>& scratch) {
  for (int k = 0; k < batch_count; ++k) {
    cost.sample();
    cost(x, k == 0 ? mean : scratch);
    if (k > 0) mean += (scratch - mean) / static_cast<Scalar>(k + 1);
  }
}

}  // namespace daho::detail
