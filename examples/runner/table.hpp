#pragma once

#include <array>
#include <filesystem>
#include <vector>

namespace runner {

/// One row of a table of pairs, such as a link or a point.
struct Row {
  int line = 0;  ///< in the file, counted from 1
  std::array<double, 2> values{};
};

/// Reads a file with two numbers a row, as networkx, a spreadsheet or a person saves it. Where a
/// header names the columns (`x` and `y`, `source` and `target`, ...), their order is free and
/// others are ignored. Throws on an empty, malformed or ambiguous file.
std::vector<Row> read_pairs(const std::filesystem::path& file);

}  // namespace runner
