#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "mapping/floor_plan.hpp"

namespace mapping {

/// The drivable area: the largest connected region of a coarse grid over the plan's frame.
/// A cell is identified by its row-major index.
class FreeSpace {
 public:
  /// Throws if no cell is free.
  explicit FreeSpace(const FloorPlan& plan);

  [[nodiscard]] const std::vector<int>& get_cells() const { return cells_; }
  /// The fraction of all free cells that are in the region.
  [[nodiscard]] double get_coverage_fraction() const {
    return static_cast<double>(cells_.size()) / free_cell_count_;
  }
  [[nodiscard]] int get_grid_cell_count() const { return static_cast<int>(clearance_.size()); }
  [[nodiscard]] Eigen::Array2i get_coordinates(int cell) const {
    return {cell % width_, cell / width_};
  }
  [[nodiscard]] Point get_center(int cell) const;

  /// The Manhattan distance to the nearest cell outside the region; 0 for such a cell.
  [[nodiscard]] int get_clearance(int cell) const { return clearance_[cell]; }

  /// The index offsets of a cell's four neighbors, in clockwise order.
  [[nodiscard]] std::array<int, 4> get_neighbor_offsets() const { return {1, width_, -1, -width_}; }

  /// Samples `count` points uniformly from the region.
  [[nodiscard]] Points sample_points(int count, std::uint64_t key) const;

 private:
  std::vector<int> extract_region(int seed_cell, std::vector<bool>& is_unvisited) const;
  [[nodiscard]] bool surrounds(const std::vector<int>& outer, const std::vector<int>& inner) const;
  void compute_clearance();

  int cell_size_;
  Eigen::Array2i origin_;
  int width_;
  std::vector<int> clearance_;
  std::vector<int> cells_;
  int free_cell_count_ = 0;
};

}  // namespace mapping
