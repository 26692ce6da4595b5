#include "mnist/cost.hpp"

#include <atomic>
#include <daho/core/random.hpp>
#include <utility>

#include "mnist/network.hpp"

namespace mnist {
namespace {

std::uint64_t generate_id() {
  static std::atomic<std::uint64_t> last_id = 0;
  return ++last_id;
}

// A thread's last batch. One buffer for each robot would not stay in the CPU cache.
struct BatchCache {
  std::uint64_t id = 0;
  std::uint64_t key = 0;
  std::vector<int> indices;
  Batch batch;
};

}  // namespace

Cost::Cost(const Images& images, std::vector<int> image_indices, int batch_size, double weight)
    : images_(&images),
      image_indices_(std::move(image_indices)),
      batch_size_(batch_size),
      weight_(weight),
      id_(generate_id()) {}

float Cost::operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                       std::uint64_t key) const {
  thread_local BatchCache cache;
  if (cache.id != id_ || cache.key != key) {
    daho::Random random(key);
    cache.indices.resize(batch_size_);
    for (int& index : cache.indices) {
      index = image_indices_[random.below(static_cast<int>(image_indices_.size()))];
    }
    cache.batch.assign(*images_, cache.indices);
    cache.id = id_;
    cache.key = key;
  }
  return compute_cross_entropy(x, gradient, cache.batch);
}

}  // namespace mnist
