#include "mnist/partition.hpp"

#include <algorithm>
#include <cmath>
#include <daho/core/random.hpp>
#include <format>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "runner/check_flag.hpp"

namespace mnist {
namespace {

Partition shuffle_by_class(const Images& images, daho::Random& random) {
  Partition class_indices(class_count);
  for (const int image : random.permutation(images.size())) {
    class_indices[images.labels[image]].push_back(image);
  }
  return class_indices;
}

Partition make_empty_partition(const Images& images, int robot_count) {
  runner::check_flag(robot_count >= 1 && robot_count <= images.size(), "--robots", robot_count,
                     std::format("1 to {}, the number of training images", images.size()));
  return Partition(robot_count);
}

// The logarithm of a Gamma(shape) variate, which itself underflows when the shape is small.
// Marsaglia and Tsang (2000) draw Gamma(shape + 1); times U^(1 / shape), that is Gamma(shape).
double sample_log_gamma(double shape, daho::Random& random) {
  const double d = shape + 2.0 / 3;
  while (true) {
    const double x = random.normal();
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(1 - random.uniform()) < x * x / 2 + d * (1 - v + std::log(v))) {
      return std::log(d * v) + std::log(1 - random.uniform()) / shape;
    }
  }
}

// The running sums of a Dirichlet draw, up to a common factor.
std::vector<double> sample_cumulative_proportions(int robot_count, double alpha,
                                                  daho::Random& random) {
  std::vector<double> proportions(robot_count);
  for (double& proportion : proportions) proportion = sample_log_gamma(alpha, random);
  const double largest = *std::max_element(proportions.begin(), proportions.end());
  for (double& proportion : proportions) proportion = std::exp(proportion - largest);
  std::partial_sum(proportions.begin(), proportions.end(), proportions.begin());
  return proportions;
}

// Moves one image to each empty part, from the largest part.
void fill_empty_parts(Partition& parts) {
  const auto is_smaller = [](const auto* a, const auto* b) {
    return std::pair(a->size(), a) < std::pair(b->size(), b);
  };
  std::vector<std::vector<int>*> donors;
  for (auto& part : parts) {
    if (!part.empty()) donors.push_back(&part);
  }
  std::make_heap(donors.begin(), donors.end(), is_smaller);
  for (auto& part : parts) {
    if (!part.empty()) continue;
    std::pop_heap(donors.begin(), donors.end(), is_smaller);
    part.push_back(donors.back()->back());
    donors.back()->pop_back();
    std::push_heap(donors.begin(), donors.end(), is_smaller);
  }
}

}  // namespace

Partition partition_by_label(const Images& images, int robot_count, std::uint64_t seed) {
  Partition parts = make_empty_partition(images, robot_count);
  daho::Random random(seed);
  const Partition class_indices = shuffle_by_class(images, random);
  for (int label = 0; label < class_count; ++label) {
    int robot = label % robot_count;
    for (const int image : class_indices[label]) {
      parts[robot].push_back(image);
      robot = robot + class_count < robot_count ? robot + class_count : label % robot_count;
    }
  }
  for (int robot = 0; robot < robot_count; ++robot) {
    if (parts[robot].empty()) {
      throw std::invalid_argument(
          std::format("robot {} gets no image: too few have the label {}; use fewer --robots or "
                      "another --partition",
                      robot, robot % class_count));
    }
  }
  return parts;
}

Partition partition_evenly(const Images& images, int robot_count, std::uint64_t seed) {
  Partition parts = make_empty_partition(images, robot_count);
  daho::Random random(seed);
  int assigned_count = 0;
  for (const int image : random.permutation(images.size())) {
    parts[assigned_count++ % robot_count].push_back(image);
  }
  return parts;
}

Partition partition_by_dirichlet(const Images& images, int robot_count, double alpha,
                                 std::uint64_t seed) {
  constexpr double min_alpha = 1e-6;
  constexpr double max_alpha = 1e6;
  runner::check_flag(alpha >= min_alpha && alpha <= max_alpha, "--alpha", alpha,
                     std::format("{} to {}", min_alpha, max_alpha));
  Partition parts = make_empty_partition(images, robot_count);
  daho::Random random(seed);
  for (const std::vector<int>& class_indices : shuffle_by_class(images, random)) {
    const std::vector<double> ends = sample_cumulative_proportions(robot_count, alpha, random);
    auto first = class_indices.begin();
    for (int robot = 0; robot < robot_count; ++robot) {
      const double proportion = ends[robot] / ends.back();
      const auto last = class_indices.begin() +
                        std::lround(proportion * static_cast<double>(class_indices.size()));
      parts[robot].insert(parts[robot].end(), first, last);
      first = last;
    }
  }
  fill_empty_parts(parts);
  return parts;
}

Images split_holdout(Images& images, int count) {
  runner::check_flag(count >= 0 && count < images.size(), "--holdout", count,
                     std::format("0 to {}, so that a training image remains", images.size() - 1));
  constexpr std::uint64_t holdout_seed = 0;  // independent of --seed
  daho::Random random(holdout_seed);
  Images validation;
  Images training;
  for (const int image : random.permutation(images.size())) {
    Images& target = validation.size() < count ? validation : training;
    const auto pixels = images.pixels.begin() + image * pixels_per_image;
    target.pixels.insert(target.pixels.end(), pixels, pixels + pixels_per_image);
    target.labels.push_back(images.labels[image]);
  }
  images = std::move(training);
  return validation;
}

}  // namespace mnist
