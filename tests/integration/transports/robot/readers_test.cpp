#include "integration/transports/fuzz/readers.hpp"

#include "support/catch.hpp"

TEST_CASE("the readers accept or reject corrupt content whose checksum is valid") {
  const ReaderFuzzer fuzzer;
  daho::Random random(1);
  for (unsigned selector = 0; selector < 256; selector += 7) {
    const daho::Bytes input = fuzzer.make_seed_input(selector);
    CHECK(fuzzer.feed_input(input));
    CHECK_FALSE(fuzzer.feed_input(std::span(input).first(input.size() - 1)));
    for (int attempt = 0; attempt < 10; ++attempt) {
      daho::Bytes mutated = input;
      ReaderFuzzer::mutate_field(mutated, random);
      CHECK_NOTHROW(fuzzer.feed_input(mutated));
    }
  }
}
