#pragma once

#include <dirent.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>
#include <format>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace runner {

/// An exclusive advisory lock on a directory. The kernel releases it when the process ends, so a
/// killed run leaves no stale lock.
class DirectoryLock {
 public:
  /// Throws if another process holds the lock on `directory`.
  explicit DirectoryLock(const std::filesystem::path& directory)
      : handle_(opendir(directory.c_str())) {
    if (handle_ && flock(dirfd(handle_.get()), LOCK_EX | LOCK_NB) == 0) return;
    const int code = errno;
    if (code == EWOULDBLOCK) {
      throw std::runtime_error(
          std::format("{} is in use by another run: wait for it to end, or choose another --out",
                      directory.string()));
    }
    throw std::system_error(code, std::generic_category(), "cannot lock " + directory.string());
  }

 private:
  struct CloseDirectory {
    void operator()(DIR* handle) const { closedir(handle); }
  };

  std::unique_ptr<DIR, CloseDirectory> handle_;
};

}  // namespace runner
