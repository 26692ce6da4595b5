#include "mapping/map_file.hpp"

#include <yaml-cpp/yaml.h>

#include <cmath>
#include <format>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "runner/files.hpp"
#include "runner/text.hpp"

namespace mapping {
namespace {

constexpr std::size_t max_yaml_bytes = std::size_t{1} << 20U;

// ROS's customary free_thresh. Its gray for unknown cells, 205, has an occupancy of 0.19608.
constexpr double default_free_threshold = 0.196;

enum class Mode : std::uint8_t { trinary, scale, raw };

// How ROS's map_server converts a pixel to an occupancy probability.
struct Encoding {
  Mode mode = Mode::trinary;
  bool negate = false;
  double free_threshold = default_free_threshold;

  // The trinary and scale modes differ only in the values of cells that are not free.
  [[nodiscard]] bool is_free(const Pixel& pixel) const {
    if (mode == Mode::raw) {
      const double percent = std::round(255 * pixel.brightness);  // above 100: unknown
      return percent == 0 || percent / 100 < free_threshold;
    }
    return pixel.opacity == 1 && get_occupancy(pixel) < free_threshold;
  }

  [[nodiscard]] double get_occupancy(const Pixel& pixel) const {
    return negate ? pixel.brightness : 1 - pixel.brightness;
  }
};

class MapYaml {
 public:
  explicit MapYaml(std::filesystem::path path) : path_(std::move(path)) {
    try {
      root_ = YAML::Load(runner::read_file(path_, max_yaml_bytes));
    } catch (const YAML::Exception& error) {
      throw runner::make_line_error(path_, error.mark.line + 1, "invalid YAML: " + error.msg);
    }
  }

  [[nodiscard]] bool has_key(const char* key) const { return root_.IsMap() && root_[key]; }

  [[nodiscard]] std::filesystem::path get_image_path() const {
    return path_.parent_path() / get_scalar("image").Scalar();
  }

  [[nodiscard]] Encoding get_encoding(bool light_walls) const {
    const Encoding encoding{.mode = get_mode(),
                            .negate = get_negate(),
                            .free_threshold = get_probability("free_thresh")};
    if (encoding.free_threshold > get_probability("occupied_thresh")) {
      throw make_value_error("free_thresh", "at most occupied_thresh");
    }
    if (light_walls && !encoding.negate && encoding.mode != Mode::raw) {
      throw make_value_error("negate", "1 with --walls light: change one of them");
    }
    return encoding;
  }

 private:
  [[nodiscard]] YAML::Node get_scalar(const char* key) const {
    if (!has_key(key) || !root_[key].IsScalar()) {
      throw std::runtime_error(
          std::format("{} has no value for \"{}\": expected a ROS map file", path_.string(), key));
    }
    return root_[key];
  }

  [[nodiscard]] Mode get_mode() const {
    if (!has_key("mode")) return Mode::trinary;
    const std::map<std::string, Mode> modes{
        {"trinary", Mode::trinary}, {"scale", Mode::scale}, {"raw", Mode::raw}};
    const auto mode = modes.find(runner::to_lowercase(get_scalar("mode").Scalar()));
    if (mode == modes.end()) throw make_value_error("mode", "trinary, scale or raw");
    return mode->second;
  }

  [[nodiscard]] bool get_negate() const {
    const YAML::Node node = get_scalar("negate");
    if (node.Scalar() == "0" || node.Scalar() == "1") return node.Scalar() == "1";
    if (bool negate = false; YAML::convert<bool>::decode(node, negate)) return negate;
    throw make_value_error("negate", "0, 1, false or true");
  }

  [[nodiscard]] double get_probability(const char* key) const {
    const auto value = get_scalar(key).as<double>(-1.0);
    if (!(value >= 0 && value <= 1)) throw make_value_error(key, "a number from 0 to 1");
    return value;
  }

  [[nodiscard]] std::runtime_error make_value_error(const char* key,
                                                    std::string_view expected) const {
    const YAML::Node node = get_scalar(key);
    return runner::make_line_error(
        path_, node.Mark().line + 1,
        std::format("{} is \"{}\", expected {}", key, node.Scalar(), expected));
  }

  std::filesystem::path path_;
  YAML::Node root_;
};

std::optional<MapYaml> find_map_yaml(std::filesystem::path image_path) {
  for (const char* extension : {".yaml", ".yml"}) {
    if (!std::filesystem::is_regular_file(image_path.replace_extension(extension))) continue;
    if (MapYaml yaml(image_path); yaml.has_key("image")) return yaml;
  }
  return std::nullopt;
}

BinaryImage read_ros_image(const std::filesystem::path& path, const Encoding& encoding) {
  return read_binary_image(path, [&](const Pixel& pixel) { return !encoding.is_free(pixel); });
}

}  // namespace

BinaryImage read_map_file(const std::filesystem::path& path, bool light_walls) {
  const std::string extension = runner::to_lowercase(path.extension().string());
  if (extension == ".yaml" || extension == ".yml") {
    const MapYaml yaml(path);
    const std::filesystem::path image_path = yaml.get_image_path();
    return read_ros_image(image_path, yaml.get_encoding(light_walls));
  }
  if (const std::optional<MapYaml> yaml = find_map_yaml(path)) {
    return read_ros_image(path, yaml->get_encoding(light_walls));
  }
  // In a drawing, unlike a ROS map, a transparent pixel is background and therefore free.
  const Encoding encoding{.negate = light_walls};
  return read_binary_image(path, [&](const Pixel& pixel) {
    return pixel.opacity * encoding.get_occupancy(pixel) >= encoding.free_threshold;
  });
}

}  // namespace mapping
