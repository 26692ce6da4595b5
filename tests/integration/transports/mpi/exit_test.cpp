// Runs one scenario of ranks that leave daho::mpi::run at different times. See CMakeLists.txt.

#include <chrono>
#include <daho/adapters/mpi.hpp>
#include <iostream>
#include <stdexcept>
#include <string_view>
#include <thread>

namespace {

constexpr int failure_code = 3;

int run_scenario(std::string_view scenario) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 1 && scenario == "return_before_setup") return failure_code;
  const auto processes = daho::mpi::processes();
  if (rank == 1 && scenario == "return_before_transfer") return failure_code;
  if (rank == 1 && scenario == "throw_before_transfer") throw std::runtime_error("no data");
  daho::Bytes bytes(1);
  processes->concatenate(bytes, true);
  if (scenario == "throw_before_barrier") {
    if (rank == 1) throw std::runtime_error("no data");
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (scenario == "subgroup_continues") {
    MPI_Comm subgroup = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 1 ? MPI_UNDEFINED : 0, 0, &subgroup);
    if (rank == 1) return failure_code;
    std::this_thread::sleep_for(std::chrono::seconds(1));
    daho::mpi::processes(subgroup)->concatenate(bytes, true);
  }
  if (rank == 0) {
    std::this_thread::sleep_for(std::chrono::seconds(3));  // Stands for writing a large file.
    std::cout << "results written\n";
  }
  if (scenario == "all_throw") throw std::runtime_error("not converged");
  return failure_code;
}

}  // namespace

int main(int argc, char** argv) {
  return daho::mpi::run(argc, argv, [&] { return run_scenario(argv[1]); });
}
