#pragma once

#include <zlib.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace runner {

/// The CRC-32 of a sequence of arrays of numbers.
class Checksum {
 public:
  /// Appends the length and the bytes of the contiguous range `values`.
  Checksum& add(const auto& values) {
    const std::span elements(values.data(), values.size());
    const std::uint64_t count = elements.size();
    add_bytes(std::as_bytes(std::span(&count, 1)));
    add_bytes(std::as_bytes(elements));
    return *this;
  }

  [[nodiscard]] std::uint32_t get_value() const { return static_cast<std::uint32_t>(crc_); }

 private:
  void add_bytes(std::span<const std::byte> bytes) {
    if (bytes.empty()) return;  // A null pointer would reset the CRC.
    crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }

  uLong crc_ = 0;
};

/// Checksums of the data that a run has read, by the flag that names the files. They cover parsed
/// values, so that they depend neither on a file's encoding nor on the build's rounding.
using DataChecksums = std::map<std::string, Checksum>;

}  // namespace runner
