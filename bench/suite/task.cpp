#include "suite/task.hpp"

#include <algorithm>
#include <numeric>

namespace suite {

Examples make_range(int first, int end) {
  Examples examples(end - first);
  std::ranges::iota(examples, first);
  return examples;
}

std::vector<Examples> split_range(int count, int robot_count) {
  std::vector<Examples> ranges;
  for (std::int64_t robot = 0; robot < robot_count; ++robot) {
    ranges.push_back(make_range(static_cast<int>(robot * count / robot_count),
                                static_cast<int>((robot + 1) * count / robot_count)));
  }
  return ranges;
}

}  // namespace suite
