#pragma once

#include <algorithm>
#include <filesystem>

namespace ablation {

/// The command line's choice of size and data.
struct Settings {
  bool is_quick = false;
  int seed_count = 1;  ///< Of each run on a neural network.
  std::filesystem::path mnist_directory{};
  std::filesystem::path fashion_directory = "/usr/share/datasets/fashion-mnist";
  std::filesystem::path nist_directory{};  ///< Empty: no NIST columns.

  /// A count of problems or rounds at this size. The quick size takes a tenth, but at least one.
  [[nodiscard]] int scale(int full_count) const {
    constexpr int quick_divisor = 10;
    return is_quick ? std::max(full_count / quick_divisor, 1) : full_count;
  }
};

}  // namespace ablation
