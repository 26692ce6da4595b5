#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <span>
#include <string>
#include <system_error>

#if __has_include(<unistd.h>)
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace daho::detail {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

using File = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] inline void throw_file_error(int code, const char* action, const std::string& path) {
  throw std::system_error(code, std::generic_category(),
                          std::string("daho: cannot ") + action + ' ' + path);
}

// The directory part of `path` with its final slash, or an empty string.
inline std::string get_directory_prefix(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

#if __has_include(<unistd.h>)

// Follows symbolic links to the path of the file itself, which need not exist yet.
inline std::string resolve_symlinks(const std::string& path) {
  constexpr int max_link_count = 40;           // Linux's MAXSYMLINKS.
  constexpr std::size_t max_path_size = 4096;  // Linux's PATH_MAX.
  std::string target = path;
  for (int link_count = 0; link_count <= max_link_count; ++link_count) {
    std::string link(max_path_size, '\0');
    const ssize_t size = ::readlink(target.c_str(), link.data(), link.size());
    if (size < 0) return target;
    link.resize(static_cast<std::size_t>(size));
    target = link.starts_with('/') ? link : get_directory_prefix(target) + link;
  }
  throw_file_error(ELOOP, "write", path);
}

inline bool refers_to_path(int descriptor, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(descriptor, &opened) == 0 && ::lstat(path.c_str(), &named) == 0 &&
         opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

// A writer holds a lock on its temporary file, so an unlocked one is that of a killed writer.
inline void remove_if_unlocked(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return;
  if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0 && refers_to_path(descriptor, path)) {
    ::unlink(path.c_str());
  }
  ::close(descriptor);
}

// Copies the owner, group and mode, as far as the process and the file system allow. The group's
// permissions are never granted to another group.
inline void copy_permissions(const struct stat& original, int descriptor) {
  const bool has_same_group = ::fchown(descriptor, original.st_uid, original.st_gid) == 0 ||
                              ::fchown(descriptor, static_cast<uid_t>(-1), original.st_gid) == 0;
  ::fchmod(descriptor, original.st_mode & (S_IRWXU | (has_same_group ? S_IRWXG : 0) | S_IRWXO));
}

// Creates and locks `path`, with the permissions of `target` if that exists. On failure it returns
// null and sets errno, to EEXIST if another writer has the name.
inline File create_temporary_file(const std::string& path, const std::string& target) {
  struct stat original{};
  const bool target_exists = ::stat(target.c_str(), &original) == 0;
  if (target_exists && !S_ISREG(original.st_mode)) {
    throw_file_error(S_ISDIR(original.st_mode) ? EISDIR : EINVAL, "write",
                     target + ", which is not a regular file");
  }
  remove_if_unlocked(path);
  const int descriptor =
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, target_exists ? 0600 : 0666);
  if (descriptor < 0) return nullptr;
  // Until the lock is taken, another writer's remove_if_unlocked can remove the new file.
  const bool is_contended = ::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  const bool is_owned = !is_contended && refers_to_path(descriptor, path);
  if (is_owned && target_exists) copy_permissions(original, descriptor);
  File file(is_owned ? ::fdopen(descriptor, "wb") : nullptr);
  if (!file) {
    const int code = is_owned ? errno : EEXIST;
    ::close(descriptor);
    errno = code;
  }
  return file;
}

inline bool sync_file(std::FILE* file) { return ::fsync(::fileno(file)) == 0; }

// The file stays open, and so locked, until it has its final name.
inline bool commit_file(File& file, const std::string& path, const std::string& target) {
  if (!sync_file(file.get()) || std::rename(path.c_str(), target.c_str()) != 0) return false;
  // The rename is durable once the directory is synced, which not all file systems support.
  const File directory(std::fopen((get_directory_prefix(target) + '.').c_str(), "r"));
  if (directory) sync_file(directory.get());
  return true;
}

#else

inline std::string resolve_symlinks(const std::string& path) { return path; }

inline File create_temporary_file(const std::string& path, const std::string& /*target*/) {
  return File(std::fopen(path.c_str(), "wbx"));
}

inline bool commit_file(File& file, const std::string& path, const std::string& target) {
  return std::fclose(file.release()) == 0 && std::rename(path.c_str(), target.c_str()) == 0;
}

#endif

// Replaces the contents of `path` atomically: after any failure it holds either its old bytes or
// all of the new ones. A symbolic link is followed, and an existing file keeps its permissions.
// Each concurrent writer has its own temporary file, TARGET.N.part with the lowest free N.
inline void replace_file(const std::string& path, std::span<const std::byte> bytes) {
  constexpr int max_writer_count = 1000;
  const std::string target = resolve_symlinks(path);
  std::string temporary_path;
  File file;
  for (int index = 0; !file; ++index) {
    if (index == max_writer_count) throw_file_error(EEXIST, "create", temporary_path);
    temporary_path = target + '.' + std::to_string(index) + ".part";
    file = create_temporary_file(temporary_path, target);
    if (!file && errno != EEXIST) throw_file_error(errno, "write", path);
  }
  const bool is_written =
      bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size();
  if (!is_written || std::fflush(file.get()) != 0 || !commit_file(file, temporary_path, target)) {
    const int code = errno;
    std::remove(temporary_path.c_str());
    throw_file_error(code, "write", path);
  }
}

}  // namespace daho::detail
