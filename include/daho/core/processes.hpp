#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "daho/core/archive.hpp"

namespace daho {

namespace detail {

class AnyTopology;
struct RobotReport;
template <class Scalar>
struct RunConfig;
class SimulatedNetwork;

}  // namespace detail

/// The processes that share a team, each of which runs a block of its robots. This base class is a
/// single process; `daho::mpi::processes()` gives several. All processes must make the same calls
/// of its virtual functions, in the same order.
class Processes {
 public:
  virtual ~Processes() = default;

  /// The number of processes.
  [[nodiscard]] int size() const { return size_; }
  /// The index of this process, from 0.
  [[nodiscard]] int rank() const { return rank_; }

  /// The first of `robot_count` robots in the block of process `rank`. Rank 0 has robot 0.
  [[nodiscard]] int get_first_robot(int rank, int robot_count) const {
    return static_cast<int>((std::int64_t{rank} * robot_count + size_ - 1) / size_);
  }

  /// Calls `work`, and returns whether it returned true on every process. If it throws on one
  /// process, this throws on all.
  virtual bool run_collectively(const std::function<bool()>& work) { return work(); }

  /// Replaces `bytes` by the concatenation of every process's, in order of rank. The result is on
  /// all processes if `to_all_ranks`, and otherwise only on rank 0.
  virtual void concatenate([[maybe_unused]] Bytes& bytes, [[maybe_unused]] bool to_all_ranks) {}

  /// \cond
  // The simulator's collectives. They are virtual so that only MPI programs compile them.
  virtual void check_same_config(const detail::RunConfig<float>&, detail::AnyTopology&) {}
  virtual void check_same_config(const detail::RunConfig<double>&, detail::AnyTopology&) {}
  virtual void exchange_messages(detail::SimulatedNetwork&) {}
  virtual void all_gather_reports(std::span<detail::RobotReport>) {}

 protected:
  int size_ = 1;
  int rank_ = 0;
  /// \endcond
};

}  // namespace daho
