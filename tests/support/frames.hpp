#pragma once

#include <algorithm>
#include <cstddef>
#include <daho/detail/io/frame.hpp>
#include <span>

namespace support {

inline daho::Bytes copy_bytes(std::span<const std::byte> bytes) {
  return {bytes.begin(), bytes.end()};
}

/// Returns `content` with the header and checksum of `format`.
inline daho::Bytes make_frame(const daho::detail::FrameFormat& format,
                              std::span<const std::byte> content) {
  daho::Bytes bytes(daho::detail::FrameFormat::header_size + content.size());
  std::ranges::copy(content, bytes.begin() + daho::detail::FrameFormat::header_size);
  format.finalize_frame(bytes);
  return bytes;
}

}  // namespace support
