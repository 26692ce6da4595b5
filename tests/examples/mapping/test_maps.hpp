#pragma once

#include <string>

namespace experiments {

/// A binary PGM file whose pixel (x, y) is `get_gray(x, y)`.
std::string encode_pgm(int width, int height, const auto& get_gray) {
  std::string bytes = "P5\n" + std::to_string(width) + ' ' + std::to_string(height) + "\n255\n";
  for (int i = 0; i < width * height; ++i) {
    bytes += static_cast<char>(get_gray(i % width, i / width));
  }
  return bytes;
}

/// Two rooms from (10, 10) to (109, 69), with a door from y = 35 to 44 in the wall at x = 58 to 61.
inline bool is_in_two_rooms(int x, int y) {
  return x >= 10 && x < 110 && y >= 10 && y < 70 && (x < 58 || x >= 62 || (y >= 35 && y < 45));
}

inline std::string encode_two_rooms() {
  return encode_pgm(120, 80, [](int x, int y) { return is_in_two_rooms(x, y) ? 254 : 0; });
}

}  // namespace experiments
