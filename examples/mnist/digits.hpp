#pragma once

#include <cstdint>
#include <string>

#include "mnist/images.hpp"
#include "mnist/partition.hpp"
#include "runner/experiment.hpp"

namespace mnist {

/// The flags that only `daho-mnist` has.
struct DataSettings {
  std::string directory = get_default_directory();
  std::string partition = "label";  ///< "label", "dirichlet" or "even"
  double alpha = 0.5;               ///< of the Dirichlet partition
  int holdout = 0;                  ///< training images to score on, in place of the test images

  /// Where the download-mnist target puts the files.
  static std::string get_default_directory();
};

/// The largest batch. A thread keeps 3 KB for each image of it.
inline constexpr int max_batch_size = 100'000;

/// The digits experiment. Its score is the accuracy on images that no robot trains on.
class Digits final : public runner::Experiment {
 public:
  Digits(const runner::Settings& settings, const DataSettings& data);

  [[nodiscard]] Eigen::VectorXf get_initial_parameters() const override;

  /// A robot's weight is its number of images over the team's mean number.
  [[nodiscard]] daho::SampledCost<float> make_cost(int robot) override;

  [[nodiscard]] double compute_score(const Eigen::VectorXf& x) const override;

  [[nodiscard]] runner::DataChecksums compute_data_checksums() const override;

 private:
  std::uint64_t seed_;
  int batch_size_;
  Images training_;
  Images validation_;
  Partition partition_;
};

}  // namespace mnist
