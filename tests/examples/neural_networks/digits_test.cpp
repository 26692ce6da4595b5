#include "mnist/network.hpp"
#include "reference.hpp"

namespace {

mnist::Images make_random_images(int count) {
  daho::Random random(count);
  mnist::Images images{.mean = 120, .deviation = 70};
  for (int i = 0; i < count * mnist::pixels_per_image; ++i) {
    images.pixels.push_back(random.below(256));
  }
  for (int i = 0; i < count; ++i) images.labels.push_back(random.below(10));
  return images;
}

reference::Values compute_digit_logits(const reference::Values& x, const mnist::Images& images,
                                       int image) {
  const auto convolve = [&](int channel, int row, int column) {
    double sum = x[75 + channel];
    for (int tap = 0; tap < 25; ++tap) {
      const double pixel = images.pixels[image * 784 + (row + tap / 5) * 28 + column + tap % 5];
      sum += x[channel * 25 + tap] * (pixel - images.mean) / images.deviation;
    }
    return sum;
  };
  reference::Values features;
  for (int channel = 0; channel < 3; ++channel) {
    for (int row = 0; row < 24; row += 2) {
      for (int column = 0; column < 24; column += 2) {
        features.push_back(
            std::max({0.0, convolve(channel, row, column), convolve(channel, row, column + 1),
                      convolve(channel, row + 1, column), convolve(channel, row + 1, column + 1)}));
      }
    }
  }
  return reference::evaluate_mlp(&x[78], features, {64, 10});
}

}  // namespace

TEST_CASE("the digits network matches the reference on any batch") {
  const int count = GENERATE(1, 21, 70);
  CAPTURE(count);
  const mnist::Images images = make_random_images(40);
  daho::Random random(count);
  std::vector<int> indices(count);
  for (int& index : indices) index = random.below(images.size());
  const reference::Loss loss = [&](const reference::Values& x) {
    double sum = 0;
    for (const int image : indices) {
      const reference::Values logits = compute_digit_logits(x, images, image);
      double total = 0;
      for (const double logit : logits) total += std::exp(logit);
      sum += std::log(total) - logits[images.labels[image]];
    }
    return sum / count;
  };

  const Eigen::VectorXf x = 2 * mnist::make_initial_parameters(count);
  REQUIRE(x.size() == 28440);
  mnist::Batch batch;
  batch.assign(images, indices);
  Eigen::VectorXf gradient = Eigen::VectorXf::Ones(x.size());
  CHECK_THAT(mnist::compute_cross_entropy(x, gradient, batch),
             WithinRel(loss(reference::to_double(x)), 1e-5));
  reference::check_gradient(loss, x, gradient, {75, 3, 432 * 64, 64, 640, 10});
}

TEST_CASE("accuracy counts the images that the reference classifies correctly") {
  mnist::Images images = make_random_images(75);
  const Eigen::VectorXf x = 2 * mnist::make_initial_parameters(1);
  for (int image = 0; image < images.size(); ++image) {
    const reference::Values logits = compute_digit_logits(reference::to_double(x), images, image);
    const auto prediction = std::max_element(logits.begin(), logits.end()) - logits.begin();
    images.labels[image] = (prediction + (image % 3 == 0 ? 1 : 0)) % 10;
  }
  CHECK(mnist::compute_accuracy(x, images) == 50.0 / 75);
}

TEST_CASE("a saturated digits network has no denormal gradient") {
  mnist::Images images = make_random_images(1);
  images.labels = {0};
  mnist::Batch batch;
  batch.assign(images, std::vector{0});
  Eigen::VectorXf x = mnist::make_initial_parameters(1);
  Eigen::VectorXf gradient(x.size());
  for (int logit_margin = 0; logit_margin < 120; logit_margin += 4) {
    x[x.size() - 10] = static_cast<float>(logit_margin);
    CHECK(mnist::compute_cross_entropy(x, gradient, batch) >= 0);
    CHECK(reference::is_all_normal(gradient));
  }
}
