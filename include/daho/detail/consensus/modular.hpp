#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace daho::detail {

/// An integer modulo the prime 2^61 - 1, in which sums and quotients are exact.
class Residue {
 public:
  static constexpr std::uint64_t prime = (std::uint64_t{1} << 61U) - 1;

  constexpr Residue() = default;

  /// |`value`| must be below the prime.
  constexpr explicit Residue(std::int64_t value)
      : value_(static_cast<std::uint64_t>(value) + (value < 0 ? prime : 0)) {}

  /// The representative of least absolute value.
  [[nodiscard]] constexpr std::int64_t to_signed() const {
    return static_cast<std::int64_t>(value_ > prime / 2 ? value_ - prime : value_);
  }

  friend constexpr bool operator==(Residue, Residue) = default;
  friend constexpr Residue operator+(Residue a, Residue b) { return reduce(a.value_ + b.value_); }
  friend constexpr Residue operator-(Residue a, Residue b) {
    return reduce(a.value_ + prime - b.value_);
  }

  // In limbs of 31 bits, because standard C++ has no 128-bit integer. 2^61 is congruent to 1.
  friend constexpr Residue operator*(Residue a, Residue b) {
    constexpr std::uint64_t mask = (std::uint64_t{1} << 31U) - 1;
    const std::uint64_t high = (a.value_ >> 31U) * (b.value_ >> 31U);
    const std::uint64_t low = (a.value_ & mask) * (b.value_ & mask);
    const std::uint64_t middle =
        (a.value_ >> 31U) * (b.value_ & mask) + (a.value_ & mask) * (b.value_ >> 31U);
    const std::uint64_t sum = 2 * high + (middle >> 30U) + ((middle & (mask >> 1U)) << 31U) + low;
    return reduce((sum >> 61U) + (sum & prime));
  }

  /// The multiplicative inverse, by Fermat's little theorem. That of 0 is 0.
  [[nodiscard]] constexpr Residue compute_inverse() const {
    Residue result(1);
    Residue square = *this;
    for (std::uint64_t exponent = prime - 2; exponent > 0;
         exponent >>= 1U, square = square * square) {
      if ((exponent & 1U) != 0) result = result * square;
    }
    return result;
  }

  void visit(auto& v) {
    v(value_);
    v.expect(value_ < prime);
  }

 private:
  // `value` must be below twice the prime.
  static constexpr Residue reduce(std::uint64_t value) {
    Residue result;
    result.value_ = std::min(value, value - prime);
    return result;
  }

  std::uint64_t value_ = 0;
};

/// The Berlekamp-Massey algorithm, without division. It reuses its buffers.
class BerlekampMassey {
 public:
  /// The coefficients c, with c[0] s[k] + c[1] s[k - 1] + ... = 0 wherever all terms exist. They
  /// hold for the whole sequence if `s` is at least twice as long as its recurrence.
  std::span<const Residue> find_minimal_recurrence(std::span<const Residue> s) {
    current_.assign(s.size() + 1, Residue());
    current_[0] = Residue(1);
    previous_ = current_;
    Residue last_discrepancy(1);
    std::size_t order = 0;
    for (std::size_t k = 0, shift = 1; k < s.size(); ++k, ++shift) {
      Residue discrepancy;
      for (std::size_t j = 0; j <= order; ++j) discrepancy = discrepancy + current_[j] * s[k - j];
      if (discrepancy == Residue()) continue;
      scratch_ = current_;
      const std::size_t next_order = std::max(order, k + 1 - order);
      for (std::size_t j = 0; j <= next_order; ++j) {
        current_[j] = last_discrepancy * current_[j] -
                      (j < shift ? Residue() : discrepancy * previous_[j - shift]);
      }
      if (next_order == order) continue;
      previous_.swap(scratch_);
      order = next_order;
      last_discrepancy = discrepancy;
      shift = 0;
    }
    return {current_.data(), order + 1};
  }

 private:
  std::vector<Residue> current_, previous_, scratch_;
};

}  // namespace daho::detail
