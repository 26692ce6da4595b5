#pragma once

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "daho/adapters/mpi/exit_monitor.hpp"
#include "daho/detail/runtime/communicator.hpp"

namespace daho::mpi {

/// Thrown on the other ranks when one rank fails. `what()` gives that rank and its error message.
class RemoteError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace daho::mpi

namespace daho::detail {

// A `Communicator` on a duplicate of a communicator. It calls MPI only from the calling thread.
//
// Every operation is the same transfer: an all-to-all of headers, then the payloads. So a rank that
// fails can match whichever transfer the others are in, and send its error message as the payload.
class MpiCluster final : public Communicator {
 public:
  explicit MpiCluster(MPI_Comm parent) {
    int is_initialized = 0;
    MPI_Initialized(&is_initialized);
    require(is_initialized != 0, "MPI", "not initialized",
            "initialized by MPI_Init or daho::mpi::run");
    world_ranks_ = get_world_ranks(parent);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup(parent, &communicator_, &request);
    wait_for_collective(request, world_ranks_);
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_size(communicator_, &size_);
    MPI_Comm_rank(communicator_, &rank_);
    outboxes_.resize(static_cast<std::size_t>(size_));
    payloads_.resize(outboxes_.size());
    sent_headers_.resize(outboxes_.size());
    received_headers_.resize(outboxes_.size());
  }

  MpiCluster(const MpiCluster&) = delete;
  MpiCluster& operator=(const MpiCluster&) = delete;

  ~MpiCluster() override {
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    if (is_finalized == 0 && std::uncaught_exceptions() == 0) MPI_Comm_free(&communicator_);
  }

  bool run_collectively(const std::function<bool()>& work) override {
    Outcome outcome = succeeded;
    propagated_error_ = nullptr;
    try {
      if (!work()) outcome = returned_false;
    } catch (const std::exception& error) {
      broadcast_error(error.what());
      throw;
    } catch (...) {
      broadcast_error("an exception that does not derive from std::exception");
      throw;
    }
    send_to_all({}, outcome);
    throw_remote_error();
    return std::ranges::all_of(received_headers_, [](const TransferHeader& header) {
      return header.outcome == succeeded;
    });
  }

  void concatenate(Bytes& bytes, bool to_all_ranks) override {
    std::ranges::fill(payloads_, to_all_ranks ? bytes : std::span<const std::byte>());
    payloads_[0] = bytes;
    exchange_payloads(succeeded);
    throw_remote_error();
    bytes.swap(received_);
  }

 private:
  static constexpr std::int64_t max_chunk_size = 1 << 30;

  enum Outcome : std::int64_t { succeeded, returned_false, threw };

  struct TransferHeader {
    std::int64_t size = 0;
    Outcome outcome = succeeded;
  };

  Bytes& get_outbox(int rank) override { return outboxes_[rank]; }

  std::span<const std::byte> exchange_outboxes() override {
    std::ranges::copy(outboxes_, payloads_.begin());
    exchange_payloads(succeeded);
    throw_remote_error();
    return received_;
  }

  // An observer may save or gather, so one exception can pass through `run_collectively` twice.
  void broadcast_error(const std::string& message) {
    if (std::current_exception() == propagated_error_) return;
    propagated_error_ = std::current_exception();
    send_to_all(std::as_bytes(std::span(message)), threw);
  }

  void send_to_all(std::span<const std::byte> bytes, Outcome outcome) {
    std::ranges::fill(payloads_, bytes);
    exchange_payloads(outcome);
  }

  // Sends `payloads_[r]` to each rank r, and concatenates the received payloads in `received_`.
  void exchange_payloads(Outcome outcome) {
    for (int r = 0; r < size_; ++r) sent_headers_[r] = {std::ssize(payloads_[r]), outcome};
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ialltoall(sent_headers_.data(), 2, MPI_INT64_T, received_headers_.data(), 2, MPI_INT64_T,
                  communicator_, &request);
    wait_for_collective(request, world_ranks_);
    std::int64_t total_size = 0;
    for (const TransferHeader& header : received_headers_) total_size += header.size;
    resize_receive_buffer(total_size);
    std::byte* next = received_.data();
    requests_.clear();
    for (int r = 0; r < size_; next += received_headers_[r++].size) {
      post_chunks(MPI_Irecv, next, received_headers_[r].size, r);
      post_chunks(MPI_Isend, payloads_[r].data(), sent_headers_[r].size, r);
    }
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    for (Bytes& sent : outboxes_) sent.clear();
  }

  // Terminates on failure: after the headers, an error cannot be sent to the other ranks.
  void resize_receive_buffer(std::int64_t bytes) noexcept {
    received_.resize(static_cast<std::size_t>(bytes));
  }

  // MPI's counts are `int`, so a payload is sent in chunks. MPI preserves their order.
  void post_chunks(auto post, auto* bytes, std::int64_t size, int rank) {
    for (std::int64_t offset = 0; offset < size; offset += max_chunk_size) {
      const auto count = static_cast<int>(std::min(max_chunk_size, size - offset));
      post(bytes + offset, count, MPI_BYTE, rank, 0, communicator_, &requests_.emplace_back());
    }
  }

  void throw_remote_error() {
    const auto* next = reinterpret_cast<const char*>(received_.data());
    for (int r = 0; r < size_; next += received_headers_[r++].size) {
      if (received_headers_[r].outcome != threw) continue;
      const std::string message(next, next + received_headers_[r].size);
      propagated_error_ = std::make_exception_ptr(
          mpi::RemoteError(make_string("daho: rank ", r, " failed: ", message)));
      std::rethrow_exception(propagated_error_);
    }
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  std::vector<int> world_ranks_;
  std::vector<Bytes> outboxes_;
  Bytes received_;
  std::vector<std::span<const std::byte>> payloads_;
  std::vector<TransferHeader> sent_headers_;
  std::vector<TransferHeader> received_headers_;
  std::vector<MPI_Request> requests_;
  std::exception_ptr propagated_error_;
};

}  // namespace daho::detail
