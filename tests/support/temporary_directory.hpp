#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace support {

/// A unique directory under the system's temporary directory. The destructor removes it with its
/// contents.
class TemporaryDirectory {
 public:
  TemporaryDirectory() {
    std::string name = (std::filesystem::temp_directory_path() / "daho-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot create " + name);
    }
    path_ = name;
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored_error;
    std::filesystem::remove_all(path_, ignored_error);
  }

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

  /// The path of the entry `name`, which need not exist.
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }

  /// Writes `bytes` to the file `name`, creating its parent directories. Returns its path.
  std::string write_file(const std::string& name, std::string_view bytes) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    if (!(std::ofstream(path_ / name, std::ios::binary) << bytes << std::flush)) {
      throw std::runtime_error("cannot write " + *this / name);
    }
    return *this / name;
  }

  /// Returns the contents of the file `name`. Throws if it cannot be opened.
  [[nodiscard]] std::string read_file(const std::string& name) const {
    std::ifstream file(path_ / name, std::ios::binary);
    if (!file) throw std::runtime_error("cannot open " + *this / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::filesystem::path path_;
};

}  // namespace support
