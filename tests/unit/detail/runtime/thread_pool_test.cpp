#include <daho/detail/runtime/thread_pool.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/catch.hpp"

TEST_CASE("the pool visits each index once, and throws the lowest index's exception", "[threads]") {
  daho::detail::ThreadPool pool(3);
  for (const int count : {0, 1, 2, 100, 1001}) {
    std::vector<int> visits(count);
    double seconds = 1;
    pool.parallel_for(count, seconds, [&](int i) { ++visits[i]; });
    CHECK(visits == std::vector(count, 1));
  }
  double seconds = 1;
  const auto throw_from_40 = [](int i) {
    if (i >= 40) throw std::runtime_error(std::to_string(i));
  };
  CHECK_THROWS_WITH(pool.parallel_for(100, seconds, throw_from_40), "40");
}
