#include "mnist/digits.hpp"

#include <cmath>
#include <daho/core/random.hpp>
#include <format>

#include "mnist/cost.hpp"
#include "mnist/idx.hpp"
#include "mnist/network.hpp"
#include "runner/check_flag.hpp"

namespace mnist {
namespace {

constexpr const char* download_hint =
    "give --data a directory with the four IDX files, or get MNIST with: cmake "
    "--build " DAHO_BUILD_DIR " --target download-mnist";

// Indices of the random streams that derive from --seed.
constexpr int parameter_stream = 0;
constexpr int partition_stream = 1;

// Sets the mean and standard deviation of both sets to those of the training pixels.
void standardize(Images& training, Images& validation) {
  std::uint64_t sum = 0;
  std::uint64_t sum_of_squares = 0;
  for (const std::uint64_t pixel : training.pixels) {
    sum += pixel;
    sum_of_squares += pixel * pixel;
  }
  const auto count = static_cast<double>(training.pixels.size());
  const double mean = static_cast<double>(sum) / count;
  const double variance = static_cast<double>(sum_of_squares) / count - mean * mean;
  training.mean = validation.mean = static_cast<float>(mean);
  training.deviation = validation.deviation =
      variance > 0 ? static_cast<float>(std::sqrt(variance)) : 1;
}

Partition partition_images(const Images& images, int robot_count, const DataSettings& data,
                           std::uint64_t key) {
  if (data.partition == "label") return partition_by_label(images, robot_count, key);
  if (data.partition == "even") return partition_evenly(images, robot_count, key);
  runner::check_flag(data.partition == "dirichlet", "--partition", data.partition,
                     "label, dirichlet or even");
  return partition_by_dirichlet(images, robot_count, data.alpha, key);
}

}  // namespace

std::string DataSettings::get_default_directory() { return DAHO_BUILD_DIR "/data/mnist"; }

Digits::Digits(const runner::Settings& settings, const DataSettings& data)
    : seed_(settings.seed), batch_size_(settings.batch_size) {
  runner::check_flag(batch_size_ >= 1 && batch_size_ <= max_batch_size, "--batch", batch_size_,
                     std::format("1 to {}", max_batch_size));
  training_ = read_split(data.directory, "train", download_hint);
  validation_ = data.holdout != 0 ? split_holdout(training_, data.holdout)
                                  : read_split(data.directory, "t10k", download_hint);
  standardize(training_, validation_);
  partition_ = partition_images(training_, settings.robot_count, data,
                                daho::hash_combine(seed_, partition_stream));
}

Eigen::VectorXf Digits::get_initial_parameters() const {
  return make_initial_parameters(daho::hash_combine(seed_, parameter_stream));
}

daho::SampledCost<float> Digits::make_cost(int robot) {
  const std::vector<int>& image_indices = partition_.at(robot);
  const double weight =
      static_cast<double>(image_indices.size() * partition_.size()) / training_.size();
  return daho::SampledCost<float>(Cost(training_, image_indices, batch_size_, weight));
}

double Digits::compute_score(const Eigen::VectorXf& x) const {
  return compute_accuracy(x, validation_);
}

runner::DataChecksums Digits::compute_data_checksums() const {
  runner::Checksum checksum;
  for (const Images* images : {&training_, &validation_}) {
    checksum.add(images->pixels).add(images->labels);
  }
  return {{"--data", checksum}};
}

}  // namespace mnist
