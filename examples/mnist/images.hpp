#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

/// The digits experiment: robots that each have only some classes train one classifier.
namespace mnist {

inline constexpr int image_side = 28;  ///< of an image, in pixels
inline constexpr std::ptrdiff_t pixels_per_image =
    std::ptrdiff_t{image_side} * image_side;  ///< pixels in an image
inline constexpr int class_count = 10;        ///< labels run from 0 to 9

/// Labelled images, kept as bytes so that a batch reads a quarter of the memory.
struct Images {
  std::vector<std::uint8_t> pixels{};  ///< consecutive row-major images
  std::vector<std::uint8_t> labels{};
  float mean = 0;       ///< the network's input is (pixel - mean) / deviation
  float deviation = 1;  ///< see `mean`

  /// The number of images.
  [[nodiscard]] int size() const { return static_cast<int>(labels.size()); }
};

}  // namespace mnist
