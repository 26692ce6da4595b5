#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace daho::detail {

/// A vector of at most `Capacity` doubles, for messages. It never allocates, and only its `size()`
/// entries are encoded.
template <int Capacity>
class StaticVector {
  static_assert(Capacity < 256);

 public:
  StaticVector() = default;

  /// `size` zeros.
  explicit StaticVector(int size) : size_(static_cast<std::uint8_t>(size)) {}

  [[nodiscard]] int size() const { return size_; }
  double& operator[](int index) { return entries_[index]; }
  double operator[](int index) const { return entries_[index]; }

  /// Adds `other` entry by entry, and truncates to the shorter of the two.
  void add(const StaticVector& other) {
    size_ = std::min(size_, other.size_);
    for (int k = 0; k < size_; ++k) entries_[k] += other.entries_[k];
  }

  void visit(auto& v) {
    v(size_);
    if (!v.expect(size_ <= Capacity)) size_ = 0;
    for (int k = 0; k < size_; ++k) v(entries_[k]);
  }

 private:
  std::array<double, Capacity> entries_{};
  std::uint8_t size_ = 0;
};

}  // namespace daho::detail
