#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

namespace mapping {

inline constexpr int min_image_side = 16;      ///< in pixels
inline constexpr int max_image_side = 16'384;  ///< in pixels

/// A pixel, independent of the file's bit depth and maximum value.
struct Pixel {
  double brightness;  ///< mean of the color channels, from 0 (black) to 1 (white)
  double opacity;     ///< from 0 (transparent) to 1 (opaque)
};

/// An image with the values 0 and 1, in row-major order.
struct BinaryImage {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> values{};
};

/// Decodes the image at `path`, and maps each pixel to `predicate(pixel)`. Throws if the file is
/// truncated, corrupt or outside the size limits.
BinaryImage read_binary_image(const std::filesystem::path& path,
                              const std::function<bool(const Pixel&)>& predicate);

}  // namespace mapping
