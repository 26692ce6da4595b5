#pragma once

#include <mpi.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <functional>
#include <iostream>
#include <memory>
#include <optional>

#include "daho/adapters/mpi/cluster.hpp"
#include "daho/adapters/mpi/exit_monitor.hpp"

/// Distributes a team over MPI ranks: `options.processes = daho::mpi::processes()`.
namespace daho::mpi {

/// The value for `Options::processes`. Every rank of `communicator` must call this.
inline std::shared_ptr<Processes> processes(MPI_Comm communicator = MPI_COMM_WORLD) {
  return std::make_shared<detail::MpiCluster>(communicator);
}

/// A program's `main` under MPI: initializes MPI from `argc` and `argv`, calls `body`, waits for it
/// to end on all ranks, and returns its exit code. If `body` throws, this prints the cause, and the
/// code is 1.
///
/// All ranks are aborted if one waits in this library for a rank whose `body` has ended, or if one
/// is still running `exception_timeout` after an exception on another.
inline int run(int argc, char** argv, const std::function<int()>& body,
               std::chrono::seconds exception_timeout = std::chrono::seconds(10)) {
  int thread_support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
  detail::ExitMonitor monitor;
  std::optional<int> exit_code;
  try {
    exit_code = body();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  std::cout.flush();
  std::fflush(nullptr);
  monitor.wait_for_all_ranks(exit_code.value_or(1),
                             exit_code ? std::nullopt : std::optional(exception_timeout));
  MPI_Finalize();
  return exit_code.value_or(1);
}

}  // namespace daho::mpi
