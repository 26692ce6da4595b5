#include "mapping/floor_plan.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "mapping/map_file.hpp"

namespace mapping {

FloorPlan::FloorPlan(OccupancyGrid walls) : walls_(std::move(walls)) {
  constexpr int min_margin = 2;         // around the free space, in pixels
  constexpr int margin_divisor = 20;    // The margin adds 1 / margin_divisor of the longer side.
  constexpr int published_border = 30;  // outer published pixels that count as wall
  constexpr int border_divisor = 4;     // The border is at most the shorter side over this.

  const Eigen::Array2i last(walls_.rows() - 1, walls_.cols() - 1);
  Eigen::Array2i low = last;
  Eigen::Array2i high(0, 0);
  for (int y = 0; y <= last.y(); ++y) {
    for (int x = 0; x <= last.x(); ++x) {
      if (walls_(x, y) != 0) continue;
      low = low.min(Eigen::Array2i(x, y));
      high = high.max(Eigen::Array2i(x, y));
    }
  }
  if ((high - low).minCoeff() < min_image_side / 2) {
    throw std::runtime_error("the plan has almost no free space: check --walls dark|light");
  }
  const int margin = min_margin + (high - low).maxCoeff() / margin_divisor;
  corner_ = (low - margin).max(0);
  size_ = (high + margin).min(last) - corner_ + 1;

  const int border = std::clamp(static_cast<int>(std::lround(published_border * get_scale())), 1,
                                size_.minCoeff() / border_divisor);
  auto frame = walls_.block(corner_.x(), corner_.y(), size_.x(), size_.y());
  frame.topRows(border) = frame.bottomRows(border) = 1;
  frame.leftCols(border) = frame.rightCols(border) = 1;
}

bool FloorPlan::is_wall(const Point& point) const {
  const Eigen::Array2d offset = point.array() - corner_.cast<double>();
  if (!((offset >= 0).all() && (offset < (size_ - 1).cast<double>()).all())) return true;
  const auto x = static_cast<int>(point.x());
  const auto y = static_cast<int>(point.y());
  const double x_fraction = point.x() - x;
  const double y_fraction = point.y() - y;
  const auto interpolate_row = [&](int row) {
    return (1 - x_fraction) * walls_(x, row) + x_fraction * walls_(x + 1, row);
  };
  return (1 - y_fraction) * interpolate_row(y) + y_fraction * interpolate_row(y + 1) >= 0.5;
}

bool FloorPlan::is_blocked(const Point& from, const Point& to) const {
  if (is_wall(from) || is_wall(to)) return true;
  constexpr int samples_per_pixel = 2;
  const int step_count = 1 + static_cast<int>(samples_per_pixel * (to - from).norm());
  for (int i = 1; i < step_count; ++i) {
    if (is_wall(from + (to - from) * i / step_count)) return true;
  }
  return false;
}

FloorPlan read_floor_plan(const std::filesystem::path& path, bool light_walls) {
  const BinaryImage image = read_map_file(path, light_walls);
  return FloorPlan(OccupancyGrid::Map(image.values.data(), image.width, image.height));
}

}  // namespace mapping
