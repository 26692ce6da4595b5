#pragma once

#include <cmath>
#include <string_view>

#include "daho/core/options.hpp"
#include "daho/detail/error.hpp"

namespace daho {

/// Throws `std::invalid_argument` with the name `field` unless `value` is finite and above 0.
inline void require_positive(std::string_view field, double value) {
  detail::require(value > 0 && std::isfinite(value), field, value, "finite and above 0");
}

/// Throws `std::invalid_argument` with the name `method` if `options` simulates lost or late
/// messages or absent robots. It is for a method whose answer one missing message invalidates.
inline void require_perfect_network(const Options& options, std::string_view method) {
  detail::require(options.network.perfect(), "options.network", "faulty",
                  detail::make_string("free of loss, delay and absent robots for ", method,
                                      "; Daho tolerates them"));
}

namespace detail {

inline void require_within(std::string_view field, double value, double min, double max) {
  require(value >= min && value <= max, field, value, make_string("from ", min, " to ", max));
}

// From `first` in round 0 to `last` in round `round_count`, and constant after that.
inline double interpolate_geometrically(double first, double last, int round, int round_count) {
  if (round >= round_count) return last;
  return first * std::pow(last / first, static_cast<double>(round) / round_count);
}

}  // namespace detail

}  // namespace daho
