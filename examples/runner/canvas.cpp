#include "runner/canvas.hpp"

#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "runner/files.hpp"
#include "runner/font.hpp"

namespace runner {

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<std::size_t>(width) * height, white) {}

void Canvas::blend_pixel(int x, int y, Color color, double opacity) {
  if (x < 0 || y < 0 || x >= width_ || y >= height_ || !(opacity > 0)) return;
  Color& pixel = pixels_[static_cast<std::size_t>(y) * width_ + x];
  for (std::size_t c = 0; c < pixel.size(); ++c) {
    const double value = pixel[c] + std::min(opacity, 1.0) * (color[c] - pixel[c]);
    pixel[c] = static_cast<std::uint8_t>(std::lround(value));
  }
}

void Canvas::draw_line(const Eigen::Vector2d& from, const Eigen::Vector2d& to, double radius,
                       Color color) {
  const Eigen::Array2i low = (from.cwiseMin(to).array() - radius - 1).cast<int>();
  const Eigen::Array2i high = (from.cwiseMax(to).array() + radius + 1).cast<int>();
  const Eigen::Vector2d segment = to - from;
  constexpr double epsilon = 1e-12;  // avoids 0 / 0 when the ends are equal
  for (int y = low.y(); y <= high.y(); ++y) {
    for (int x = low.x(); x <= high.x(); ++x) {
      const Eigen::Vector2d offset = Eigen::Vector2d(x, y) - from;
      const double fraction =
          std::clamp(offset.dot(segment) / (segment.squaredNorm() + epsilon), 0.0, 1.0);
      blend_pixel(x, y, color, radius + 0.5 - (offset - fraction * segment).norm());
    }
  }
}

void Canvas::draw_text(int x, int y, std::string_view text, Color color) {
  constexpr float line_height = 22;  // in pixels
  rasterize_text(text, line_height, [&](int column, int row, double coverage) {
    blend_pixel(x + column, y + row, color, coverage);
  });
}

void Canvas::save_png(const std::filesystem::path& file) const {
  std::string bytes;
  const auto append = [](void* target, void* data, int size) {
    static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
  };
  if (stbi_write_png_to_func(append, &bytes, width_, height_, 3, pixels_.data(), 0) == 0) {
    throw std::runtime_error("cannot encode " + file.string());
  }
  replace_file(file, bytes);
}

}  // namespace runner
