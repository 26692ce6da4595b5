#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "daho/core/archive.hpp"
#include "daho/core/random.hpp"
#include "daho/detail/error.hpp"
#include "daho/detail/io/checksum.hpp"

namespace daho::detail {

/// A vector's norm and a random projection. Unlike a hash, they tolerate another build's rounding.
struct VectorSketch {
  double norm = 0;
  double projection = 0;

  /// Whether both numbers agree to within sqrt(epsilon) times the larger norm.
  template <class Scalar>
  [[nodiscard]] bool is_close_to(const VectorSketch& other) const {
    const double tolerance = std::sqrt(epsilon<Scalar>) * std::max(norm, other.norm);
    return std::abs(norm - other.norm) <= tolerance &&
           std::abs(projection - other.projection) <= tolerance;
  }

  void visit(auto& v) { v(norm, projection); }
};

/// The sketch of `x` with one more coefficient, `appended`. It is zero if the norm is not finite.
template <class Scalar>
VectorSketch compute_sketch(const Vector<Scalar>& x, double appended = 0) {
  Random weights(0);
  double squared_norm = appended * appended;
  double projection = appended;
  for (Eigen::Index k = 0; k < x.size(); ++k) {
    squared_norm += double{x[k]} * x[k];
    projection += weights.uniform(-1, 1) * x[k];
  }
  if (!std::isfinite(squared_norm)) return {};
  return {std::sqrt(squared_norm), projection};
}

/// One setting of a run. The file format stores `name`, so it cannot change.
struct ConfigEntry {
  std::string name;
  std::string value;
  /// If set, whether a different value is acceptable. It is not stored.
  std::function<bool(const std::string&)> is_equivalent{};

  void visit(auto& v) { v(name, value); }
};

/// The settings that identify a run.
using RunFingerprint = std::vector<ConfigEntry>;

/// The entry value that stands for `bytes`: '#', then their checksum in decimal.
inline std::string format_hash(const Bytes& bytes) {
  return '#' + std::to_string(compute_checksum(bytes));
}

/// Describes the first entry in which `actual` differs from `expected`, or returns "".
inline std::string describe_mismatch(const RunFingerprint& expected, const RunFingerprint& actual) {
  for (std::size_t k = 0; k < expected.size(); ++k) {
    const auto& [name, value, is_equivalent] = expected[k];
    if (k >= actual.size() || actual[k].name != name) return "it has no " + name;
    if (actual[k].value == value || (is_equivalent && is_equivalent(actual[k].value))) continue;
    if (is_equivalent || value.starts_with('#'))
      return make_string("its ", name, " is not the same");
    return make_string("its ", name, " is ", actual[k].value, ", not ", value);
  }
  return {};
}

/// Version 1 checkpoints hold a hash of the start, which cannot distinguish another start from one
/// that `Random` rounded differently. Rounding to float removes that difference, so the hash
/// decides only if every coefficient is a float.
template <class Scalar>
bool is_consistent_with_hash(const Vector<Scalar>& start, const std::string& hash) {
  for (const Scalar coefficient : start) {
    if (static_cast<float>(coefficient) != coefficient) return true;
  }
  return hash == format_hash(encode(start));
}

/// The entry for `start`, which must outlive it: "~NORM PROJECTION", each as the decimal integer of
/// its IEEE 754 bits.
template <class Scalar>
ConfigEntry make_start_entry(const Vector<Scalar>& start) {
  const VectorSketch sketch = compute_sketch(start);
  const auto is_equivalent = [&start, sketch](const std::string& value) {
    if (value.starts_with('#')) return is_consistent_with_hash(start, value);
    if (!value.starts_with('~')) return false;
    char* rest = nullptr;
    const std::uint64_t norm = std::strtoull(value.c_str() + 1, &rest, 10);
    const std::uint64_t projection = std::strtoull(rest, nullptr, 10);
    return sketch.is_close_to<Scalar>(
        {std::bit_cast<double>(norm), std::bit_cast<double>(projection)});
  };
  return {"start",
          '~' + std::to_string(std::bit_cast<std::uint64_t>(sketch.norm)) + ' ' +
              std::to_string(std::bit_cast<std::uint64_t>(sketch.projection)),
          is_equivalent};
}

}  // namespace daho::detail
