#pragma once

#include <Eigen/Core>
#include <array>
#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace runner {

using Color = std::array<std::uint8_t, 3>;

inline constexpr Color white{255, 255, 255};
inline constexpr Color default_text_color{33, 41, 54};

/// An RGB image, initially white. Drawing is clipped to its bounds.
class Canvas {
 public:
  Canvas(int width, int height);

  /// Alpha-blends `color` over one pixel.
  void blend_pixel(int x, int y, Color color, double opacity = 1);

  /// Draws an antialiased line with round caps, `2 * radius` pixels wide.
  void draw_line(const Eigen::Vector2d& from, const Eigen::Vector2d& to, double radius,
                 Color color);

  void draw_disc(const Eigen::Vector2d& center, double radius, Color color) {
    draw_line(center, center, radius, color);
  }

  /// Draws one line of text with its top left corner at (x, y).
  void draw_text(int x, int y, std::string_view text, Color color = default_text_color);

  void save_png(const std::filesystem::path& file) const;

 private:
  int width_;
  int height_;
  std::vector<Color> pixels_;
};

}  // namespace runner
