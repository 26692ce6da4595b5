#pragma once

#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace runner {

/// Returns the contents of `file`. Throws if it is missing, empty or longer than `max_bytes` bytes.
std::string read_file(const std::filesystem::path& file, std::size_t max_bytes);

/// Replaces a file atomically, so that a failed or interrupted write leaves the old contents.
void replace_file(const std::filesystem::path& file, std::string_view bytes);

/// The error for a failed write to `file`, with the cause from `errno`.
std::runtime_error make_write_error(const std::filesystem::path& file);

/// An error about one line of a file.
std::runtime_error make_line_error(const std::filesystem::path& file, int line,
                                   const std::string& cause);

}  // namespace runner
