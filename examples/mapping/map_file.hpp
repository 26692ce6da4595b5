#pragma once

#include <filesystem>

#include "mapping/image.hpp"

namespace mapping {

/// Reads a map, with 0 for each free cell and 1 for each occupied or unknown cell.
///
/// `path` is a ROS map's YAML file or an image. An image is interpreted by the ROS YAML file with
/// the same stem in its directory, or by `light_walls` if there is none. Throws if `light_walls`
/// contradicts the YAML file.
BinaryImage read_map_file(const std::filesystem::path& path, bool light_walls);

}  // namespace mapping
