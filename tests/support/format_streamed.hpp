#pragma once

#include <sstream>
#include <string>

namespace support {

/// Formats a `value` that has `operator<<` but no `std::formatter`.
std::string format_streamed(const auto& value) { return (std::ostringstream() << value).str(); }

}  // namespace support
