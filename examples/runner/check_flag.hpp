#pragma once

#include <format>
#include <stdexcept>
#include <string_view>

namespace runner {

/// Throws `std::invalid_argument` with the flag's name, its value and `expected`, unless
/// `is_valid`.
void check_flag(bool is_valid, std::string_view flag, const auto& value,
                std::string_view expected) {
  if (!is_valid)
    throw std::invalid_argument(std::format("{} is {}, expected {}", flag, value, expected));
}

}  // namespace runner
