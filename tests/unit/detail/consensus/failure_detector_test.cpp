#include <daho/detail/consensus/failure_detector.hpp>

#include "support/catch.hpp"

TEST_CASE("a link times out without messages, and its timeout grows after it recovers") {
  daho::detail::FailureDetector detector;
  detector.record_message(true, {});
  const auto count_steps_to_timeout = [&] {
    int step_count = 0;
    for (; detector.is_alive(); ++step_count) detector.count_step();
    return step_count;
  };
  const int first_timeout = count_steps_to_timeout();
  detector.record_message(true, {});
  CHECK(count_steps_to_timeout() > 2 * first_timeout);
}
