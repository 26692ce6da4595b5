#pragma once

#include <filesystem>
#include <string>

#include "mnist/images.hpp"

namespace mnist {

/// The most images that a file may hold. The largest EMNIST split has 697,932.
inline constexpr int max_images = 2'000'000;

/// Reads the images and labels of a split ("train" or "t10k") from IDX files in `directory`,
/// gzipped or not, and named like `train-images-idx3-ubyte` or `train-images.idx3-ubyte`.
/// \throws std::runtime_error with the file's name and what is wrong with it, then `remedy`.
Images read_split(const std::filesystem::path& directory, const std::string& split,
                  const std::string& remedy);

}  // namespace mnist
