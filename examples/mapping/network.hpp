#pragma once

#include <Eigen/Core>
#include <cstdint>

namespace mapping {

/// A row for each point: its position in pixels from the plan's center.
using Positions = Eigen::Ref<const Eigen::MatrixX2f>;

/// For each point, 1 in a wall and 0 in free space.
using Labels = Eigen::Ref<const Eigen::VectorXf>;

/// The network of DiNNO's mapping experiment (Yu, Vincent and Schwager, 2022), before training:
/// 256 features ReLU(sin(0.05 (W p + b))), three dense layers of 64 with ReLU, and one logit.
Eigen::VectorXf make_initial_parameters(std::uint64_t key);

/// Returns the mean binary cross-entropy, and overwrites `gradient`, which must have the size of
/// `x`.
float compute_cross_entropy(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                            const Positions& points, const Labels& labels);

/// The mean binary cross-entropy alone, in about a third of the time.
float compute_cross_entropy(const Eigen::VectorXf& x, const Positions& points,
                            const Labels& labels);

/// The probability that each point is in a wall.
Eigen::VectorXf predict_occupancy(const Eigen::VectorXf& x, const Positions& points);

}  // namespace mapping
