#include "runner/progress_bar.hpp"

#include <cmath>
#include <cstddef>

namespace runner {

ProgressBar::ProgressBar(std::ostream& out, bool is_terminal, int first_round, int last_round)
    : out_(&out), is_terminal_(is_terminal), first_round_(first_round), last_round_(last_round) {}

void ProgressBar::advance(int round) {
  constexpr std::chrono::milliseconds redraw_interval(100);
  const Clock::time_point now = Clock::now();
  if (!is_terminal_ || round <= first_round_ || now - last_draw_time_ < redraw_interval) return;
  last_draw_time_ = now;
  constexpr std::size_t width = 30;
  const auto filled_width =
      width * static_cast<std::size_t>(round) / static_cast<std::size_t>(last_round_);
  const double elapsed_seconds = std::chrono::duration<double>(now - start_time_).count();
  const auto remaining_seconds =
      std::lround(elapsed_seconds * (last_round_ - round) / (round - first_round_));
  erase();
  *out_ << '[' << std::string(filled_width, '#') << std::string(width - filled_width, '-') << "] "
        << round << '/' << last_round_ << ", " << remaining_seconds / 60
        << (remaining_seconds % 60 < 10 ? ":0" : ":") << remaining_seconds % 60 << " left"
        << std::flush;
}

void ProgressBar::print(const std::string& line) {
  erase();
  *out_ << line << '\n' << std::flush;
  last_draw_time_ = {};
}

void ProgressBar::erase() {
  if (is_terminal_) *out_ << "\r\033[K";
}

}  // namespace runner
