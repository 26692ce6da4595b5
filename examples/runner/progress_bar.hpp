#pragma once

#include <chrono>
#include <ostream>
#include <string>

namespace runner {

/// Prints lines, and on a terminal keeps a bar with the remaining time below them.
class ProgressBar {
 public:
  /// For a run from `first_round` to `last_round`.
  ProgressBar(std::ostream& out, bool is_terminal, int first_round, int last_round);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// Redraws the bar, at most ten times a second.
  void advance(int round);

  /// Prints `line` above the bar.
  void print(const std::string& line);

 private:
  using Clock = std::chrono::steady_clock;

  void erase();

  std::ostream* out_;
  bool is_terminal_;
  int first_round_;
  int last_round_;
  Clock::time_point start_time_ = Clock::now();
  Clock::time_point last_draw_time_{};
};

}  // namespace runner
