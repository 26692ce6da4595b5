#include <Eigen/Core>
#include <daho/core/random.hpp>
#include <set>

#include "support/catch.hpp"

TEST_CASE("random bits are those of SplitMix64") {
  daho::Random random(0);  // The reference implementation's first outputs.
  CHECK(random.bits() == 0xe220a8397b1dcdafU);
  CHECK(random.bits() == 0x6e789e6aa1b965f4U);
}

TEST_CASE("random distributions have their moments") {
  daho::Random random(1);
  Eigen::Array4d sums = Eigen::Array4d::Zero();
  for (int i = 0; i < 40'000; ++i) {
    const double normal = random.normal();
    sums += Eigen::Array4d(normal, normal * normal, random.uniform(1, 3), random.below(5));
  }
  CHECK((sums / 40'000 - Eigen::Array4d(0, 1, 2, 2)).abs().maxCoeff() < 0.03);
}

#if defined(__x86_64__) && !defined(__clang__)
// GCC contracts a * b + c in this function, as it does everywhere under -march=native.
[[gnu::target("fma"), gnu::optimize("O2"), gnu::flatten]] static double draw_with_fma(
    std::uint64_t key, double low) {
  daho::Random random(key);
  const double value = random.uniform(low, 0.1);
  return value + random.normal();
}

TEST_CASE("random numbers do not depend on fused multiply-adds") {
  if (!__builtin_cpu_supports("fma")) SKIP("this processor has no FMA");
  for (std::uint64_t key = 0; key < 100; ++key) {
    daho::Random random(key);
    const double value = random.uniform(-0.1, 0.1);
    REQUIRE(draw_with_fma(key, -0.1) == value + random.normal());
  }
}
#endif

TEST_CASE("keys differ for each order of their parts") {
  std::set<std::uint64_t> keys;
  for (int i = 0; i < 2500; ++i) keys.insert(daho::hash_combine(i / 50, i % 50));
  CHECK(keys.size() == 2500);
}
