#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string_view>

namespace daho {

/// What a robot did with a message. All but `accepted` say why it was dropped.
enum class Receipt : std::uint8_t {
  accepted,
  cut_off,        ///< It is shorter than its length field.
  corrupt,        ///< Its tag, length or checksum is wrong.
  other_version,  ///< It is in another version of the format.
  other_run,      ///< The method, its constants, the scalar, team size, seed or tolerance differ.
  other_size,     ///< The number of parameters differs.
  other_start,    ///< The sender was given another start.
  misaddressed,   ///< It is not from a teammate to this robot.
  stale,          ///< It is a duplicate, or a later message from its sender was accepted.
  invalid,        ///< A number in it is not finite, or its fields are not the method's.
};

namespace detail {

inline constexpr std::array<std::string_view, 10> receipt_names{
    "accepted",   "cut_off",     "corrupt",      "other_version", "other_run",
    "other_size", "other_start", "misaddressed", "stale",         "invalid"};

}  // namespace detail

/// The enumerator's name.
constexpr std::string_view to_string(Receipt receipt) {
  return detail::receipt_names.at(static_cast<std::size_t>(receipt));
}

inline std::ostream& operator<<(std::ostream& out, Receipt receipt) {
  return out << to_string(receipt);
}

/// How many messages got each receipt.
class Receipts {
 public:
  /// The number of messages with `receipt`.
  std::int64_t operator[](Receipt receipt) const {
    return static_cast<std::int64_t>(counts_.at(static_cast<std::size_t>(receipt)));
  }

  /// The messages that were not accepted.
  [[nodiscard]] std::int64_t dropped() const {
    std::uint64_t sum = 0;
    for (std::size_t k = 1; k < counts_.size(); ++k) sum += counts_[k];
    return static_cast<std::int64_t>(sum);
  }

  /// Counts one more message with `receipt`.
  void record(Receipt receipt) { ++counts_.at(static_cast<std::size_t>(receipt)); }
  void visit(auto& v) { v(counts_); }

  /// Prints "812 accepted, 3 stale", omitting counts of 0.
  friend std::ostream& operator<<(std::ostream& out, const Receipts& receipts) {
    out << receipts.counts_[0] << " accepted";
    for (std::size_t k = 1; k < receipts.counts_.size(); ++k) {
      if (receipts.counts_[k] > 0) out << ", " << receipts.counts_[k] << ' ' << Receipt(k);
    }
    return out;
  }

 private:
  std::array<std::uint64_t, detail::receipt_names.size()> counts_{};
};

}  // namespace daho
