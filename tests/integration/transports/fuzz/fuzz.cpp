// The libFuzzer target: `fuzz_readers CORPUS -max_total_time=300`. It adds its seed inputs to
// CORPUS.

#include <cstdint>
#include <filesystem>
#include <format>

#include "integration/transports/fuzz/readers.hpp"

namespace {

const ReaderFuzzer fuzzer;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  if (*argc < 2 || !std::filesystem::is_directory((*argv)[1])) return 0;
  for (unsigned selector = 0; selector < 256; ++selector) {
    const daho::Bytes input = fuzzer.make_seed_input(selector);
    daho::detail::replace_file(std::format("{}/sample-{}", (*argv)[1], selector), input);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzzer.feed_input(std::as_bytes(std::span(data, size)));
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  daho::Random random(seed);
  if (random.below(4) == 0) return LLVMFuzzerMutate(data, size, max_size);
  ReaderFuzzer::mutate_field(std::as_writable_bytes(std::span(data, size)), random);
  return size;
}
// NOLINTEND(readability-identifier-naming)
