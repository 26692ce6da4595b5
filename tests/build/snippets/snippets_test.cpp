// The manual's C++ blocks must be quotations from the examples or the tests, so that they are
// compiled.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "support/catch.hpp"

namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

// The lines without their indentation. Blank lines and includes are omitted, so that a snippet
// can show an include above the body of a function.
Lines read_significant_lines(const fs::path& path) {
  std::ifstream file(path);
  Lines lines;
  for (std::string line; std::getline(file >> std::ws, line);) {
    if (!line.starts_with("#include")) lines.push_back(line);
  }
  return lines;
}

std::vector<Lines> extract_cpp_blocks(const Lines& page) {
  std::vector<Lines> blocks;
  auto fence = page.begin();
  while ((fence = std::find(fence, page.end(), "```cpp")) != page.end()) {
    const auto first = fence + 1;
    fence = std::find(first, page.end(), "```");
    blocks.emplace_back(first, fence);
  }
  return blocks;
}

bool is_quoted(const Lines& block, const std::vector<Lines>& sources) {
  return std::ranges::any_of(sources, [&](const Lines& source) {
    return std::search(source.begin(), source.end(), block.begin(), block.end()) != source.end();
  });
}

std::vector<fs::path> list_files(const fs::path& directory, const std::string& extension) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  return files;
}

}  // namespace

TEST_CASE("a block counts as quoted only if its lines are contiguous in one source") {
  const auto blocks = extract_cpp_blocks({"```sh", "ls", "```", "```cpp", "a();", "b();", "```"});
  REQUIRE(blocks.size() == 1);
  CHECK(is_quoted(blocks[0], {{"x();"}, {"{", "a();", "b();", "}"}}));
  CHECK_FALSE(is_quoted(blocks[0], {{"a();", "x();", "b();"}}));
  CHECK_FALSE(is_quoted(blocks[0], {{"a();"}, {"b();"}}));
}

TEST_CASE("every C++ block of the manual is quoted from compiled code") {
  const fs::path root = DAHO_SOURCE_DIR;
  std::vector<Lines> sources;
  for (const char* directory : {"examples", "tests"}) {
    for (const char* extension : {".cpp", ".hpp"}) {
      for (const auto& file : list_files(root / directory, extension)) {
        sources.push_back(read_significant_lines(file));
      }
    }
  }
  auto pages = list_files(root / "docs", ".md");
  pages.push_back(root / "README.md");
  for (const auto& page : pages) {
    for (const Lines& block : extract_cpp_blocks(read_significant_lines(page))) {
      INFO(page << " has a block that no source contains: " << Catch::Detail::stringify(block));
      const bool is_found = is_quoted(block, sources);
      CHECK(is_found);
    }
  }
}
