#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

namespace daho {

namespace detail {

// Returns a * b rounded to double, which the compiler cannot fuse with a later addition. A fused
// multiply-add rounds once, so its result would depend on flags such as -march=native.
constexpr double multiply_unfused(double a, double b) {
  if consteval {
    return a * b;
  } else {
    const volatile double product = a * b;
    return product;
  }
}

}  // namespace detail

/// A small generator (Steele, Lea and Flood's SplitMix64) with distributions of its own, because
/// those of the standard library differ between implementations. The results do not depend on
/// whether the compiler emits fused multiply-adds.
class Random {
 public:
  explicit constexpr Random(std::uint64_t key) : state_(key) {}

  /// 64 uniform bits.
  constexpr std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  /// Uniform in [0, 1).
  constexpr double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// Uniform in [low, high).
  constexpr double uniform(double low, double high) {
    return low + detail::multiply_unfused(high - low, uniform());
  }

  /// Uniform in 0 ... count - 1, for a positive count.
  template <std::integral Integer>
  constexpr Integer below(Integer count) {
    return static_cast<Integer>(bits() % static_cast<std::uint64_t>(count));
  }

  /// Standard normal, by the Box-Muller transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return detail::multiply_unfused(radius, std::cos(2 * std::numbers::pi * uniform()));
  }

  /// 0 ... count - 1 in a uniform order, by Fisher and Yates.
  std::vector<int> permutation(int count) {
    std::vector<int> order(static_cast<std::size_t>(count));
    std::ranges::iota(order, 0);
    for (int i = count; i > 1; --i) std::swap(order[i - 1], order[below(i)]);
    return order;
  }

  /// Lists the state, for checkpoints.
  void visit(auto& v) { v(state_); }

 private:
  std::uint64_t state_;
};

/// Hashes the integer `parts`, in order, into one key for `Random`.
constexpr std::uint64_t hash_combine(std::integral auto... parts) {
  std::uint64_t key = 0;
  ((key = Random(key ^ static_cast<std::uint64_t>(parts)).bits()), ...);
  return key;
}

}  // namespace daho
