#include "mnist/partition.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "support/catch.hpp"
#include "test_data.hpp"

TEST_CASE("a partition depends on the seed alone, and is disjoint and complete") {
  const mnist::Images images = test_data::make_numbered_images(200);
  const int robot_count = GENERATE(1, 3, 10, 23, 200);
  const int kind = GENERATE(0, 1, 2, 3);
  CAPTURE(robot_count, kind);
  const auto make_partition = [&](std::uint64_t seed) {
    if (kind == 0) return mnist::partition_by_label(images, robot_count, seed);
    if (kind == 1) return mnist::partition_evenly(images, robot_count, seed);
    return mnist::partition_by_dirichlet(images, robot_count, kind == 2 ? 0.5 : 1e-6, seed);
  };
  const mnist::Partition parts = make_partition(1);
  CHECK(parts != make_partition(2));
  CHECK(parts == make_partition(1));
  CHECK(std::ssize(parts) == robot_count);
  CHECK(std::count(parts.begin(), parts.end(), std::vector<int>{}) == 0);

  std::vector<int> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  std::sort(all.begin(), all.end());
  std::vector<int> expected(images.size());
  std::ranges::iota(expected, 0);
  CHECK(all == expected);
}

TEST_CASE("by label, few robots take several labels and many robots share one") {
  const mnist::Images images = test_data::make_numbered_images(120);
  const auto get_labels = [&](const std::vector<int>& part) {
    std::set<int> labels;
    for (const int image : part) labels.insert(images.labels[image]);
    return labels;
  };
  CHECK(get_labels(mnist::partition_by_label(images, 4, 1)[1]) == std::set{1, 5, 9});
  const mnist::Partition parts = mnist::partition_by_label(images, 23, 1);
  for (int robot = 0; robot < 23; ++robot) {
    CHECK(get_labels(parts[robot]) == std::set{robot % 10});
    // NOLINTNEXTLINE(readability-container-size-empty): it misreads CHECK.
    CHECK(parts[robot].size() == (robot % 10 < 3 ? 4U : 6U));
  }
}

TEST_CASE("a robot's share of a label has the Dirichlet distribution's variance") {
  const double alpha = GENERATE(0.1, 1.0, 5.0);
  mnist::Images images;
  images.labels.assign(500, 0);
  constexpr int sample_count = 1000;
  double variance = 0;
  for (int seed = 0; seed < sample_count; ++seed) {
    for (const auto& part : mnist::partition_by_dirichlet(images, 4, alpha, seed)) {
      variance += std::pow(static_cast<double>(part.size()) / 500 - 0.25, 2) / (4 * sample_count);
    }
  }
  CHECK_THAT(variance, WithinRel(0.25 * 0.75 / (4 * alpha + 1), 0.08));
}

TEST_CASE("an impossible partition names the flag to change") {
  mnist::Images images = test_data::make_numbered_images(7);
  CHECK_THROWS_WITH(mnist::partition_evenly(images, 8, 1), ContainsSubstring("--robots is 8"));
  CHECK_THROWS_WITH(mnist::partition_by_dirichlet(images, 2, 0, 1),
                    ContainsSubstring("--alpha is 0"));
  CHECK_THROWS_WITH(mnist::split_holdout(images, 7), ContainsSubstring("--holdout is 7"));
  images.labels.assign(7, 0);
  CHECK_THROWS_WITH(mnist::partition_by_label(images, 2, 1),
                    ContainsSubstring("robot 1 gets no image"));
}

TEST_CASE("held-out images leave the training set and keep their labels") {
  mnist::Images training = test_data::make_numbered_images(50);
  mnist::Images validation = mnist::split_holdout(training, 20);
  CHECK(validation.size() == 20);
  CHECK(training.size() == 30);
  std::set<int> numbers;
  for (const mnist::Images* images : {&training, &validation}) {
    for (int i = 0; i < images->size(); ++i) {
      const int number = images->pixels[i * mnist::pixels_per_image];
      CHECK(images->labels[i] == number % 10);
      numbers.insert(number);
    }
  }
  CHECK(numbers.size() == 50);
}
