#pragma once

// Reads the sampled rule's state from a version 1 checkpoint. The iterate, its velocity, the
// answer, the step count and the duals have counterparts; the rest is skipped.

#include <cstdint>
#include <optional>

#include "daho/core/vector.hpp"

namespace daho::detail::version_1 {

// The sizes in bytes of the records without a counterpart.
inline constexpr int metadata_size = 64;  // A step's scalars, the first of which is its number.
inline constexpr int scale_sums_size = 96;
inline constexpr int scale_decision_size = 8;  // Before the gap, and again after it.
inline constexpr int controller_size = 208;
inline constexpr int link_flags_size = 6;

template <class Scalar>
Vector<Scalar> read_vector(auto& reader) {
  Vector<Scalar> vector;
  reader.sized(vector);
  return vector;
}

template <class Scalar>
void skip_penalty_scaling(auto& reader) {
  read_vector<Scalar>(reader);
  reader.take(2 * sizeof(Scalar));
}

template <class Scalar>
void skip_message(auto& reader) {
  reader.take(metadata_size + link_flags_size + sizeof(std::uint32_t));
  read_vector<Scalar>(reader);
}

/// Returns the link's dual, if it had one.
template <class Scalar>
std::optional<Vector<Scalar>> read_link(auto& reader) {
  reader.take(2 * sizeof(std::uint32_t) + 1);
  for (int slot = 0; slot < 2; ++slot) {
    std::optional<std::uint32_t> buffered_step;
    reader(buffered_step);
    if (buffered_step) skip_message<Scalar>(reader);
  }
  bool has_sent_dual = false;
  for (int step = 0; step < 2; ++step) {
    bool is_open = false;
    bool is_dual = false;
    float staleness = 0;
    reader(is_open, is_dual, staleness);
    has_sent_dual = has_sent_dual || is_dual;
  }
  bool is_established = false;
  bool has_held_value = false;
  reader(is_established, has_held_value);
  reader.take(sizeof(float) + metadata_size);
  std::optional<Vector<Scalar>> dual;
  if (is_established || has_sent_dual) {
    dual = read_vector<Scalar>(reader);
    skip_penalty_scaling<Scalar>(reader);
  }
  if (has_held_value) read_vector<Scalar>(reader);
  return is_established ? dual : std::nullopt;
}

/// Reads the robot's own state, and returns its step count.
template <class Scalar>
std::uint32_t read_robot(auto& reader, Vector<Scalar>& iterate, Vector<Scalar>& velocity,
                         auto& average) {
  reader.sized(iterate, velocity, average);
  read_vector<Scalar>(reader);  // The last gradient.
  reader.take(sizeof(double));
  read_vector<Scalar>(reader);  // The clipped part of past gradients.
  reader.take(1 + 2 * sizeof(double) + sizeof(std::uint32_t));
  bool has_velocity = false;
  bool has_data = false;
  std::uint32_t step_count = 0;
  reader(has_velocity, has_data, step_count);
  reader.take(2 * metadata_size - sizeof step_count + controller_size);
  skip_penalty_scaling<Scalar>(reader);
  read_vector<Scalar>(reader);  // The last consensus error.
  // In place of the velocity, it stored the previous iterate.
  velocity = static_cast<Scalar>(has_velocity ? 1 : 0) * (iterate - velocity);
  return step_count;
}

}  // namespace daho::detail::version_1
