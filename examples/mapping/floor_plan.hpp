#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace mapping {

/// A position in the plan's image: pixels to the right of and below the top left pixel.
using Point = Eigen::Vector2d;
using Points = std::vector<Point>;

/// An image of a plan, indexed by (x, y): 1 for wall and 0 for free space.
using OccupancyGrid = Eigen::Array<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic>;

/// The longer side of the plan in DiNNO's experiment, in pixels.
inline constexpr double published_plan_width = 2167;

/// A floor plan. Its frame is the bounding box of the free space plus a margin, since a ROS map is
/// often a small building on a large canvas. All lengths of the task scale with that frame.
class FloorPlan {
 public:
  /// Throws if the free space spans less than `min_image_side / 2` pixels.
  explicit FloorPlan(OccupancyGrid walls);

  /// Whether the interpolated density is at least one half. True outside the frame.
  [[nodiscard]] bool is_wall(const Point& point) const;

  /// Whether the straight line between two points touches a wall.
  [[nodiscard]] bool is_blocked(const Point& from, const Point& to) const;

  [[nodiscard]] const OccupancyGrid& get_walls() const { return walls_; }
  [[nodiscard]] const Eigen::Array2i& get_corner() const { return corner_; }  ///< of the frame
  [[nodiscard]] const Eigen::Array2i& size() const { return size_; }          ///< of the frame

  /// The number of this plan's pixels for each pixel of the published plan.
  [[nodiscard]] double get_scale() const { return size_.maxCoeff() / published_plan_width; }

  /// The network's input for `point`: its offset from the frame's center, in published pixels.
  [[nodiscard]] Eigen::RowVector2f to_network_input(const Point& point) const {
    const Point center = corner_.cast<double>() + (size_ - 1).cast<double>() / 2;
    return ((point - center) / get_scale()).cast<float>();
  }

 private:
  OccupancyGrid walls_;
  Eigen::Array2i corner_;
  Eigen::Array2i size_;
};

/// Reads an image or a ROS map; see `read_map_file`.
FloorPlan read_floor_plan(const std::filesystem::path& path, bool light_walls);

}  // namespace mapping
