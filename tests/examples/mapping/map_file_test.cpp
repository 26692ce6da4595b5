#include "mapping/map_file.hpp"

#include <stb_image_write.h>

#include <array>
#include <format>

#include "examples/mapping/test_maps.hpp"
#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace experiments {
namespace {

using support::TemporaryDirectory;

// The test map is a square with three vertical bands: free, occupied and unknown.
constexpr int band_width = 8;
constexpr int map_side = 3 * band_width;
using BandValues = std::array<int, 3>;

int get_band(int pixel_index) { return pixel_index % map_side / band_width; }

std::string encode_bands_as_pgm(const BandValues& values, int max_value = 255, bool ascii = false) {
  std::string bytes =
      std::format("P{}\n# a comment\n{} {}\n{}\n", ascii ? 2 : 5, map_side, map_side, max_value);
  for (int i = 0; i < map_side * map_side; ++i) {
    const int value = values[get_band(i)];
    if (ascii) {
      bytes += std::format("{}\n", value);
    } else {
      if (max_value > 255) bytes += static_cast<char>(value >> 8);
      bytes += static_cast<char>(value);
    }
  }
  return bytes;
}

// Returns the path of a file in the format that the extension of `name` gives.
std::string write_bands(const TemporaryDirectory& directory, const std::string& name,
                        const BandValues& gray, const BandValues& alpha = {255, 255, 255}) {
  std::vector<std::uint8_t> pixels;
  for (int i = 0; i < map_side * map_side; ++i) {
    pixels.insert(pixels.end(), 3, gray[get_band(i)]);
    pixels.push_back(alpha[get_band(i)]);
  }
  const std::string path = directory / name;
  if (name.ends_with(".png")) stbi_write_png(path.c_str(), map_side, map_side, 4, pixels.data(), 0);
  if (name.ends_with(".bmp")) stbi_write_bmp(path.c_str(), map_side, map_side, 4, pixels.data());
  if (name.ends_with(".jpg")) {
    stbi_write_jpg(path.c_str(), map_side, map_side, 4, pixels.data(), 95);
  }
  return path;
}

// 1 for each band that is read as wall.
BandValues read_bands(const std::string& path, bool light_walls = false) {
  const mapping::BinaryImage image = mapping::read_map_file(path, light_walls);
  REQUIRE(std::ssize(image.values) == map_side * map_side);
  const BandValues bands{image.values[0], image.values[band_width], image.values[2 * band_width]};
  int mismatch_count = 0;
  for (int i = 0; i < map_side * map_side; ++i) {
    mismatch_count += image.values[i] != bands[get_band(i)] ? 1 : 0;
  }
  CHECK(mismatch_count == 0);
  return bands;
}

std::string format_map_yaml(const std::string& mode, const std::string& negate = "0",
                            const std::string& free_threshold = "0.196") {
  return std::format(
      "image: map.pgm\nmode: {}\nnegate: {}\nfree_thresh: {}\noccupied_thresh: 0.65\n"
      "resolution: 0.05\norigin: [0, 0, 0]\n",
      mode, negate, free_threshold);
}

constexpr BandValues only_first_free{0, 1, 1};

TEST_CASE("a PGM file gives the same map in binary and ASCII, at any maximum value") {
  const bool ascii = GENERATE(false, true);
  const int max_value = GENERATE(1, 15, 100, 200, 255, 256, 1023, 40000, 65535);
  CAPTURE(ascii, max_value);
  const TemporaryDirectory directory;
  const BandValues dark{max_value - max_value / 255, 0, max_value * 205 / 255};
  directory.write_file("map.pgm", encode_bands_as_pgm(dark, max_value, ascii));
  CHECK(read_bands(directory / "map.pgm") == only_first_free);

  const BandValues light{max_value - dark[0], max_value, max_value - dark[2]};
  directory.write_file("map.pgm", encode_bands_as_pgm(light, max_value, ascii));
  CHECK(read_bands(directory / "map.pgm", true) == only_first_free);
}

TEST_CASE("each image format is read when complete, and refused when truncated") {
  const TemporaryDirectory directory;
  const std::string name = GENERATE("map.png", "map.bmp", "map.jpg", "map.pgm", "ascii.pgm");
  CAPTURE(name);
  const BandValues gray{254, 0, 128};
  const std::string path =
      name.ends_with(".pgm")
          ? directory.write_file(name, encode_bands_as_pgm(gray, 255, name == "ascii.pgm"))
          : write_bands(directory, name, gray);
  CHECK(read_bands(path) == only_first_free);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 24);
  CHECK_THROWS_WITH(mapping::read_map_file(path, false), ContainsSubstring("cannot read " + path));
}

TEST_CASE("a file that is no image, or is outside the size limits, is refused") {
  const auto [contents, message] = GENERATE(table<std::string, std::string>(
      {{"<html>404</html>", "unknown format"},
       {"P5\n20000 20000\n255\n0", "16384"},
       {encode_pgm(16'385, 16, [](int, int) { return 255; }), "16385 x 16"},
       {encode_pgm(15, 40, [](int, int) { return 255; }), "15 x 40"}}));
  const TemporaryDirectory directory;
  CHECK_THROWS_WITH(mapping::read_map_file(directory.write_file("map.pgm", contents), false),
                    ContainsSubstring("map.pgm") && ContainsSubstring(message));
}

TEST_CASE("a ROS map is read by its mode, negate and threshold, through either of its files") {
  const auto [yaml, gray, expected] = GENERATE(table<std::string, BandValues, BandValues>(
      {{format_map_yaml("trinary"), {254, 0, 205}, only_first_free},
       {format_map_yaml("trinary", "1"), {1, 255, 50}, only_first_free},
       {format_map_yaml("Trinary", "true"), {1, 255, 50}, only_first_free},
       {format_map_yaml("trinary", "0", "0.25"), {254, 0, 205}, {0, 1, 0}},
       {format_map_yaml("scale"), {254, 0, 150}, only_first_free},
       {format_map_yaml("raw"), {0, 100, 255}, only_first_free},
       {format_map_yaml("raw", "1"), {19, 20, 101}, only_first_free},
       {"{image: map.pgm, negate: 1, free_thresh: 0.5, occupied_thresh: 0.5}",
        {120, 255, 130},
        only_first_free}}));
  CAPTURE(yaml);
  const TemporaryDirectory directory;
  directory.write_file("map.pgm", encode_bands_as_pgm(gray));
  CHECK(read_bands(directory.write_file(GENERATE("map.yaml", "map.yml"), yaml)) == expected);
  CHECK(read_bands(directory / "map.pgm") == expected);
}

TEST_CASE("a transparent pixel is free in a drawing, and unknown in a ROS map") {
  const TemporaryDirectory directory;
  const std::string path = write_bands(directory, "map.png", {255, 0, 255}, {255, 255, 0});
  directory.write_file("map.yaml", "author: no ROS map\n");
  CHECK(read_bands(path) == BandValues{0, 1, 0});
  directory.write_file("map.yaml", format_map_yaml("scale"));
  CHECK(read_bands(path) == only_first_free);
}

TEST_CASE("--walls light must agree with a ROS map's negate") {
  const TemporaryDirectory directory;
  const std::string path = directory.write_file("map.pgm", encode_bands_as_pgm({1, 255, 50}));
  directory.write_file("map.yaml", format_map_yaml("trinary", "1"));
  CHECK(read_bands(path, true) == only_first_free);
  directory.write_file("map.yaml", format_map_yaml("trinary", "0"));
  CHECK_THROWS_WITH(mapping::read_map_file(path, true), ContainsSubstring("--walls light"));
}

TEST_CASE("an invalid ROS map file is refused with the key and the line") {
  const auto [yaml, message] = GENERATE(table<std::string, std::string>(
      {{format_map_yaml("binary"), "line 2: mode is \"binary\""},
       {format_map_yaml("raw", "2"), "line 3: negate is \"2\""},
       {format_map_yaml("raw", "0", "0,196"), "line 4: free_thresh is \"0,196\""},
       {format_map_yaml("raw", "0", "0.7"), "at most occupied_thresh"},
       {format_map_yaml("raw"), "map.pgm (No such file"},
       {"image: map.pgm\n", "no value for \"negate\""},
       {"- a list\n", "no value for \"image\""},
       {"image: [\n", "invalid YAML"}}));
  const TemporaryDirectory directory;
  CHECK_THROWS_WITH(mapping::read_map_file(directory.write_file("map.yaml", yaml), false),
                    ContainsSubstring(message));
}

}  // namespace
}  // namespace experiments
