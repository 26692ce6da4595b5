#pragma once

#include <filesystem>
#include <format>
#include <fstream>
#include <stdexcept>
#include <string>

#include "support/nist.hpp"

namespace convergence {

/// Writes `text` to `path`, whose directory is created if it is missing.
inline void write_file(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path);
  if (!(file << text).flush()) throw std::runtime_error("cannot write " + path.string());
}

/// Writes `score` to `output_directory`/nist.csv.
inline void write_nist_score(const std::filesystem::path& output_directory,
                             const support::nist::Score& score) {
  write_file(output_directory / "nist.csv",
             std::format("runs,solved,converged,median_rounds,unsolved\n{},{},{},{},{}\n",
                         score.run_count, score.solved_count, score.converged_count,
                         score.median_round_count, score.unsolved_runs));
}

}  // namespace convergence
