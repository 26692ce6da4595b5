#include <daho/detail/io/checksum.hpp>
#include <string>
#include <string_view>

#include "support/catch.hpp"

TEST_CASE("the checksum is XXH64") {
  const auto hash_text = [](std::string_view text) {
    return daho::detail::compute_checksum(std::as_bytes(std::span(text)));
  };
  // The reference implementation's values.
  CHECK(hash_text("") == 0xef46db3751d8e999U);
  CHECK(hash_text("abc") == 0x44bc2cf5ad770999U);
  std::string ascending_bytes;
  for (int code = 33; code < 144; ++code) ascending_bytes += static_cast<char>(code);
  CHECK(hash_text(ascending_bytes) == 0x6f2e943355afd5daU);
}
