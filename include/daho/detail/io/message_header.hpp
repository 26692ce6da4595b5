#pragma once

#include <cstdint>

#include "daho/core/receipt.hpp"
#include "daho/core/status.hpp"
#include "daho/detail/io/fingerprint.hpp"
#include "daho/detail/io/frame.hpp"

namespace daho::detail {

/// The fields that precede the method's in a `Robot`'s message.
struct MessageHeader {
  std::uint64_t run_id = 0;  ///< The checksum of the settings that a team shares.
  std::uint32_t parameter_count = 0;
  VectorSketch start{};
  int from = 0;
  int to = 0;
  std::int64_t exchange = 0;        ///< The sender's logical clock.
  Status status = Status::running;  ///< Any other value means that the sender has finished.
  bool shutdown_ack = false;        ///< The sender knows that the receiver has finished.

  void visit(auto& v) {
    v(run_id, parameter_count, start, from, to, exchange, status, shutdown_ack);
    v.expect(is_valid_counter(exchange) && status <= Status::stationary &&
             status != Status::wrong_gradient);
  }
};

/// Validates a received `header` for the robot whose own messages begin with `own`.
template <class Scalar>
Receipt validate_header(const MessageHeader& header, const MessageHeader& own, int robot_count) {
  if (header.run_id != own.run_id) return Receipt::other_run;
  if (header.parameter_count != own.parameter_count) return Receipt::other_size;
  const bool is_teammate = header.from >= 0 && header.from < robot_count && header.from != own.from;
  if (!is_teammate || header.to != own.from) return Receipt::misaddressed;
  return header.start.is_close_to<Scalar>(own.start) ? Receipt::accepted : Receipt::other_start;
}

constexpr Receipt to_receipt(FrameError error) {
  if (error == FrameError::none) return Receipt::accepted;
  if (error == FrameError::truncated) return Receipt::cut_off;
  return error == FrameError::unsupported_version ? Receipt::other_version : Receipt::corrupt;
}

}  // namespace daho::detail
