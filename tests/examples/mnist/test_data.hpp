#pragma once

#include <zlib.h>

#include <cstdint>
#include <initializer_list>
#include <string>

#include "mnist/images.hpp"
#include "support/temporary_directory.hpp"

/// Small data sets for the tests of `daho-mnist`.
namespace test_data {

/// Image i has the label i mod 10, and pixels that identify it.
inline mnist::Images make_numbered_images(int count) {
  mnist::Images images;
  for (int i = 0; i < count; ++i) {
    images.labels.push_back(i % 10);
    for (int pixel = 0; pixel < mnist::pixels_per_image; ++pixel) {
      images.pixels.push_back(i + pixel * (i % 10));
    }
  }
  return images;
}

/// The header of an IDX file of bytes.
inline std::string encode_idx_header(std::initializer_list<std::uint32_t> sizes) {
  std::string bytes{0, 0, 8, static_cast<char>(sizes.size())};
  for (const std::uint32_t size : sizes) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(size >> shift);
  }
  return bytes;
}

/// Writes the IDX files of `split`. They are compressed if `extension` is ".gz".
inline void write_split(const support::TemporaryDirectory& directory, const std::string& split,
                        const mnist::Images& images, const std::string& separator = "-",
                        const std::string& extension = "") {
  const auto write_file = [&](const std::string& name, const std::string& bytes) {
    gzFile file =
        gzopen((directory / (name + extension)).c_str(), extension == ".gz" ? "wb" : "wbT");
    gzwrite(file, bytes.data(), bytes.size());
    gzclose(file);
  };
  const auto count = static_cast<std::uint32_t>(images.size());
  write_file(split + "-images" + separator + "idx3-ubyte",
             encode_idx_header({count, 28, 28}).append(images.pixels.begin(), images.pixels.end()));
  write_file(split + "-labels" + separator + "idx1-ubyte",
             encode_idx_header({count}).append(images.labels.begin(), images.labels.end()));
}

}  // namespace test_data
