// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// The code and the names in the MPI section of docs/deploying.md, for two ranks.
#pragma once

#include <daho/adapters/mpi.hpp>
#include <daho/daho.hpp>
#include <iostream>

#include "fixture.hpp"

namespace released_docs {

inline void check_remote_error() {
  const daho::Options options{.processes = daho::mpi::processes(MPI_COMM_WORLD)};
  const auto construct = [&] {
    const auto make_cost = [](int robot) {
      if (robot == 0) throw std::domain_error("robot 0 has no data");
      return cost_of(robot);
    };
    return daho::Optimizer(daho::Graph::ring(8), make_cost, start, options);
  };
  expect(options.processes->rank() == 0 ? throws<std::domain_error>(construct)
                                        : throws<daho::mpi::RemoteError>(construct));
}

inline int check_mpi(int argc, char** argv) {
  return daho::mpi::run(argc, argv, [&] {
    const daho::Options options{.processes = daho::mpi::processes()};
    daho::Optimizer optimizer(daho::Graph::ring(8), cost_of, start, options);
    while (optimizer.step()) continue;
    const auto result = optimizer.result();
    if (options.processes->rank() == 0) std::cout << result.report();

    expect(result.mean == daho::solve(daho::Graph::ring(8), cost_of, start).mean);
    expect(optimizer.holds(0) != optimizer.holds(7));
    optimizer.gather();
    expect(is_optimal(optimizer.parameters(0), 8) && is_optimal(optimizer.parameters(7), 8));
    check_remote_error();
    return 0;
  });
}

}  // namespace released_docs
