#include "mapping/free_space.hpp"

#include <algorithm>
#include <daho/core/random.hpp>
#include <stdexcept>
#include <utility>

namespace mapping {
namespace {

constexpr int max_grid_side = 500;  // in cells
// A region that the largest one surrounds is preferred if it is larger than 1 / this of it.
constexpr std::size_t max_exterior_ratio = 5;

}  // namespace

FreeSpace::FreeSpace(const FloorPlan& plan)
    : cell_size_(1 + plan.size().maxCoeff() / max_grid_side),
      origin_(plan.get_corner()),
      width_(plan.size().x() / cell_size_ + 1),
      clearance_(static_cast<std::size_t>(width_) * (plan.size().y() / cell_size_ + 1)) {
  // Boundary cells are never free, so that each free cell has four neighbors.
  std::vector<bool> is_unvisited(clearance_.size());
  for (int cell = width_; cell < get_grid_cell_count() - width_; ++cell) {
    if (cell % width_ == 0 || cell % width_ == width_ - 1) continue;
    const Eigen::Array2i pixel = origin_ + cell_size_ * get_coordinates(cell);
    is_unvisited[cell] =
        (plan.get_walls().block(pixel.x(), pixel.y(), cell_size_, cell_size_) == 0).all();
  }
  std::vector<int> second_largest;
  for (int cell = 0; cell < get_grid_cell_count(); ++cell) {
    if (!is_unvisited[cell]) continue;
    std::vector<int> region = extract_region(cell, is_unvisited);
    free_cell_count_ += static_cast<int>(region.size());
    if (region.size() > cells_.size()) std::swap(region, cells_);
    if (region.size() > second_largest.size()) second_largest = std::move(region);
  }
  if (cells_.empty()) {
    throw std::runtime_error("the plan has no free grid cell: check --walls dark|light");
  }
  // On a drawing, the background around the building may be larger than its interior.
  if (max_exterior_ratio * second_largest.size() > cells_.size() &&
      surrounds(cells_, second_largest))
    cells_ = std::move(second_largest);
  compute_clearance();
}

std::vector<int> FreeSpace::extract_region(int seed_cell, std::vector<bool>& is_unvisited) const {
  std::vector<int> region{seed_cell};
  is_unvisited[seed_cell] = false;
  for (std::size_t i = 0; i < region.size(); ++i) {
    for (const int offset : get_neighbor_offsets()) {
      const int next = region[i] + offset;
      if (is_unvisited[next]) region.push_back(next);
      is_unvisited[next] = false;
    }
  }
  return region;
}

bool FreeSpace::surrounds(const std::vector<int>& outer, const std::vector<int>& inner) const {
  const auto compute_bounds = [&](const std::vector<int>& region) {
    Eigen::Array4i lowest = Eigen::Array4i::Constant(get_grid_cell_count());
    for (const int cell : region) {
      const Eigen::Array2i position = get_coordinates(cell);
      lowest = lowest.min(Eigen::Array4i(position.x(), position.y(), -position.x(), -position.y()));
    }
    return lowest;
  };
  return (compute_bounds(outer) < compute_bounds(inner)).all();
}

void FreeSpace::compute_clearance() {
  for (const int cell : cells_) clearance_[cell] = get_grid_cell_count();
  const auto relax = [&](int cell) {
    for (const int offset : get_neighbor_offsets()) {
      clearance_[cell] = std::min(clearance_[cell], clearance_[cell + offset] + 1);
    }
  };
  std::sort(cells_.begin(), cells_.end());
  std::for_each(cells_.begin(), cells_.end(), relax);
  std::for_each(cells_.rbegin(), cells_.rend(), relax);
}

Point FreeSpace::get_center(int cell) const {
  return (origin_ + cell_size_ * get_coordinates(cell)).cast<double>() + (cell_size_ - 1) / 2.0;
}

Points FreeSpace::sample_points(int count, std::uint64_t key) const {
  daho::Random random(key);
  const double max_offset = (cell_size_ - 1) / 2.0;
  Points points(count);
  for (Point& point : points) {
    point = get_center(cells_[random.below(cells_.size())]);
    for (double& coordinate : point) coordinate += random.uniform(-max_offset, max_offset);
  }
  return points;
}

}  // namespace mapping
