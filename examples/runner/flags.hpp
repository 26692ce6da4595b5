#pragma once

#include <optional>

#include "runner/settings.hpp"

namespace runner {

/// Parses the command line into the result and the targets of `program.flags`. Returns nullopt
/// after printing `--help`, and throws `std::invalid_argument` for an invalid flag.
std::optional<Settings> parse_flags(int argc, const char* const* argv, const Program& program);

}  // namespace runner
