#pragma once

#include <mpi.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <optional>
#include <print>
#include <span>
#include <thread>
#include <vector>

namespace daho::detail {

// Tells a rank that is still working from one that waits for a rank that has exited.
//
// Any two ranks enter the library's collective operations that involve both in the same order, and
// each counts them. On exit, a rank sends every other rank that count. A rank whose own count is
// higher is in an operation that can never complete, and aborts the job.
class ExitMonitor {
 public:
  // The monitor of the `daho::mpi::run` in progress, or null.
  static inline ExitMonitor* active = nullptr;

  // Collective over MPI_COMM_WORLD.
  ExitMonitor() {
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator_);
    MPI_Comm_size(communicator_, &running_count_);
    collective_counts_.resize(running_count_);
    notices_.resize(running_count_);
    post_receive();
    active = this;
  }

  ExitMonitor(const ExitMonitor&) = delete;
  ExitMonitor& operator=(const ExitMonitor&) = delete;
  ~ExitMonitor() { active = nullptr; }

  // Completes `request`, a collective operation among `world_ranks`, or aborts if it never can.
  void wait_for_collective(MPI_Request& request, std::span<const int> world_ranks) {
    for (const int rank : world_ranks) ++collective_counts_[rank];
    while (request != MPI_REQUEST_NULL) {
      for (const int rank : world_ranks) abort_if_deadlocked(rank);
      std::array requests{request, receive_request_};
      int index = 0;
      MPI_Status status;
      MPI_Waitany(requests.size(), requests.data(), &index, &status);
      request = requests[0];
      receive_request_ = requests[1];
      if (index == 1) store_notice(status.MPI_SOURCE);
    }
  }

  // Announces this rank's `exit_code`, and waits until all ranks have announced theirs. Aborts the
  // job if that takes longer than `timeout`.
  void wait_for_all_ranks(int exit_code, std::optional<std::chrono::seconds> timeout) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<ExitNotice> sent(notices_.size());
    std::vector<MPI_Request> requests(notices_.size());
    for (int rank = 0; rank < std::ssize(sent); ++rank) {
      sent[rank] = {exit_code, collective_counts_[rank]};
      MPI_Isend(&sent[rank], 2, MPI_INT64_T, rank, 0, communicator_, &requests[rank]);
    }
    while (running_count_ > 0) {
      int is_received = 0;
      MPI_Status status;
      MPI_Test(&receive_request_, &is_received, &status);
      if (is_received != 0) {
        store_notice(status.MPI_SOURCE);
      } else if (timeout && std::chrono::steady_clock::now() - start > *timeout) {
        MPI_Abort(MPI_COMM_WORLD, exit_code);
      } else {
        std::this_thread::sleep_for(poll_interval);
      }
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    MPI_Comm_free(&communicator_);
  }

 private:
  static constexpr std::chrono::milliseconds poll_interval{1};

  struct ExitNotice {
    std::int64_t exit_code = 0;
    std::int64_t collective_count = 0;
  };

  void post_receive() {
    MPI_Irecv(&received_, 2, MPI_INT64_T, MPI_ANY_SOURCE, 0, communicator_, &receive_request_);
  }

  void store_notice(int rank) {
    notices_[rank] = received_;
    if (--running_count_ > 0) post_receive();
  }

  void abort_if_deadlocked(int rank) const {
    const std::optional<ExitNotice>& notice = notices_[rank];
    if (!notice || notice->collective_count >= collective_counts_[rank]) return;
    std::println(stderr, "daho: rank {} exited with code {} before a call that all ranks must make",
                 rank, notice->exit_code);
    std::fflush(nullptr);
    MPI_Abort(MPI_COMM_WORLD, notice->exit_code != 0 ? static_cast<int>(notice->exit_code) : 1);
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int running_count_ = 0;                           // Ranks whose notice has not arrived.
  std::vector<std::int64_t> collective_counts_;     // Indexed by world rank.
  std::vector<std::optional<ExitNotice>> notices_;  // Indexed by world rank.
  ExitNotice received_;
  MPI_Request receive_request_ = MPI_REQUEST_NULL;
};

// The ranks in MPI_COMM_WORLD of the members of `communicator`. Spawned processes have none.
inline std::vector<int> get_world_ranks(MPI_Comm communicator) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  int size = 0;
  MPI_Comm_group(communicator, &group);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_size(group, &size);
  std::vector<int> ranks(size);
  std::vector<int> world_ranks(size);
  std::ranges::iota(ranks, 0);
  MPI_Group_translate_ranks(group, size, ranks.data(), world, world_ranks.data());
  MPI_Group_free(&group);
  MPI_Group_free(&world);
  std::erase(world_ranks, MPI_UNDEFINED);
  return world_ranks;
}

// Completes `request`, a collective operation among `world_ranks`.
inline void wait_for_collective(MPI_Request& request, std::span<const int> world_ranks) {
  if (ExitMonitor::active != nullptr) {
    ExitMonitor::active->wait_for_collective(request, world_ranks);
  } else {
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

}  // namespace daho::detail
