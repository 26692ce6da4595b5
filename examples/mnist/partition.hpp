#pragma once

#include <cstdint>
#include <vector>

#include "mnist/images.hpp"

namespace mnist {

/// For each robot, the indices of its images. Every image belongs to exactly one robot and every
/// robot has one; the functions below throw std::invalid_argument if that is impossible. Their
/// results depend on their arguments alone, so separate processes agree.
using Partition = std::vector<std::vector<int>>;

/// Label k goes to robot k mod N. With more than ten robots, robot n shares label n mod 10 evenly.
Partition partition_by_label(const Images& images, int robot_count, std::uint64_t seed);

/// Each robot gets a random subset of equal size.
Partition partition_evenly(const Images& images, int robot_count, std::uint64_t seed);

/// Each label is divided in proportions drawn from Dirichlet(alpha): the smaller `alpha`, the fewer
/// robots see it. A robot that would have no image gets one from a robot that has most.
Partition partition_by_dirichlet(const Images& images, int robot_count, double alpha,
                                 std::uint64_t seed);

/// Removes `count` random images and returns them. They are the same ones in every run.
Images split_holdout(Images& images, int count);

}  // namespace mnist
