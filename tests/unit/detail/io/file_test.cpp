#include <sys/stat.h>

#include <atomic>
#include <daho/detail/io/file.hpp>
#include <filesystem>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/temporary_directory.hpp"

namespace {

void replace_text(const std::string& path, const std::string& contents) {
  daho::detail::replace_file(path, std::as_bytes(std::span(contents)));
}

auto count_entries(const support::TemporaryDirectory& directory) {
  return std::distance(std::filesystem::directory_iterator(directory / ""), {});
}

}  // namespace

TEST_CASE("a replaced file keeps its mode, and a new one follows the umask") {
  const support::TemporaryDirectory directory;
  const std::string path = directory / "state";
  directory.write_file("reference", "");
  replace_text(path, "old");
  CHECK(std::filesystem::status(path).permissions() ==
        std::filesystem::status(directory / "reference").permissions());

  const auto mode = static_cast<std::filesystem::perms>(GENERATE(0600, 0664, 0400));
  std::filesystem::permissions(path, mode);
  replace_text(path, "new");
  CHECK(std::filesystem::status(path).permissions() == mode);
  CHECK(directory.read_file("state") == "new");
}

TEST_CASE("replacing a file follows a chain of symbolic links, even a dangling one") {
  const support::TemporaryDirectory directory;
  std::filesystem::create_directory(directory / "disk");
  std::filesystem::create_symlink(directory / "disk/relative", directory / "absolute");
  std::filesystem::create_symlink("state", directory / "disk/relative");
  for (const std::string contents : {"created", "replaced"}) {
    replace_text(directory / "absolute", contents);
    CHECK(std::filesystem::is_symlink(directory / "absolute"));
    CHECK(std::filesystem::is_symlink(directory / "disk/relative"));
    CHECK(directory.read_file("disk/state") == contents);
  }
}

TEST_CASE("a link cycle, or a path that is not a regular file, is rejected") {
  const support::TemporaryDirectory directory;
  std::filesystem::create_symlink("cycle", directory / "cycle");
  CHECK_THROWS_WITH(replace_text(directory / "cycle", "new"), ContainsSubstring("symbolic links"));
  REQUIRE(::mkfifo((directory / "fifo").c_str(), 0600) == 0);
  CHECK_THROWS_WITH(replace_text(directory / "fifo", "new"),
                    ContainsSubstring("not a regular file"));
  CHECK(std::filesystem::is_fifo(directory / "fifo"));
}

TEST_CASE("the temporary file of a running writer is kept, and that of a killed one is removed") {
  const support::TemporaryDirectory directory;
  const std::string path = directory / "state";
  daho::detail::File other_writer = daho::detail::create_temporary_file(path + ".0.part", path);
  REQUIRE(other_writer);
  replace_text(path, "first");
  CHECK(std::filesystem::file_size(path + ".0.part") == 0);
  other_writer.reset();
  replace_text(path, "second");
  CHECK(count_entries(directory) == 1);
  CHECK(directory.read_file("state") == "second");
}

TEST_CASE("concurrent writers never fail or mix their bytes", "[threads]") {
  const support::TemporaryDirectory directory;
  const std::string path = directory / "state";
  constexpr std::size_t file_size = 20'000;
  std::atomic<int> failure_count = 0;
  const auto write_repeatedly = [&](char fill) {
    for (int k = 0; k < 20; ++k) {
      try {
        replace_text(path, std::string(file_size, fill));
        const std::string contents = directory.read_file("state");
        if (contents != std::string(file_size, contents[0])) ++failure_count;
      } catch (const std::system_error&) {
        ++failure_count;
      }
    }
  };
  std::vector<std::jthread> writers;
  for (const char fill : {'a', 'b', 'c', 'd'}) writers.emplace_back(write_repeatedly, fill);
  writers.clear();
  CHECK(failure_count == 0);
}
