#include "runner/files.hpp"

#include <array>
#include <cerrno>
#include <daho/detail/io/file.hpp>
#include <format>
#include <fstream>
#include <span>
#include <stdexcept>
#include <system_error>

namespace runner {

std::string read_file(const std::filesystem::path& file, std::size_t max_bytes) {
  if (std::filesystem::is_directory(file)) {
    throw std::runtime_error(file.string() + " is a directory, expected a file");
  }
  std::ifstream in(file, std::ios::binary);
  if (!in) {
    throw std::runtime_error("cannot open " + file.string() + " (" +
                             std::generic_category().message(errno) + "): check the path");
  }
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (in.read(buffer.data(), buffer.size()).gcount() > 0) {
    const auto count = static_cast<std::size_t>(in.gcount());
    if (bytes.size() + count > max_bytes) {
      throw std::runtime_error(file.string() + " is over the limit of " +
                               std::to_string(max_bytes >> 20U) + " MiB: use a smaller file");
    }
    bytes.append(buffer.data(), count);
  }
  if (bytes.empty()) throw std::runtime_error(file.string() + " is empty");
  return bytes;
}

void replace_file(const std::filesystem::path& file, std::string_view bytes) {
  daho::detail::replace_file(file.string(), std::as_bytes(std::span(bytes)));
}

std::runtime_error make_write_error(const std::filesystem::path& file) {
  return std::runtime_error("cannot write " + file.string() + " (" +
                            std::generic_category().message(errno) + "): check --out and the disk");
}

std::runtime_error make_line_error(const std::filesystem::path& file, int line,
                                   const std::string& cause) {
  return std::runtime_error(std::format("{}, line {}: {}", file.string(), line, cause));
}

}  // namespace runner
