// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// The code and the names in docs/deploying.md, without MPI. Files go to the working directory.
#pragma once

#include <cstddef>
#include <daho/daho.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "fixture.hpp"

namespace released_docs {

inline void check_simulated_faults() {
  daho::Options options;
  options.network = {.loss = 0.1, .burst = 2, .delay = 1, .duplicates = 0.1};
  options.network.slow = {{.robot = 1, .period = 2}};
  options.network.partitions = {{.side = {0, 1}, .from = 5, .until = 20}};
  options.network.outages = {{.robot = 2, .from = 30, .until = 40, .keeps_state = true}};
  const auto result = daho::solve(daho::Graph::ring(4), cost_of, start, options);
  expect(result.status == daho::Status::converged && is_optimal(result.mean, 4));
}

inline void check_checkpoints() {
  const std::string path = "optimizer.daho";
  std::filesystem::remove(path);
  daho::Options options;
  options.seed = 7;
  options.network = {.loss = 0.3, .delay = 5};
  options.network.outages = {{.robot = 2, .from = 40, .until = 90}};

  for (const int rounds : {50, 100}) {
    options.max_rounds = rounds;
    daho::Optimizer optimizer(daho::Graph::ring(4), cost_of, start, options);
    if (std::filesystem::exists(path)) optimizer.load(path);
    expect(optimizer.progress().round == (rounds == 50 ? 0 : 40));
    while (optimizer.step()) {
      if (optimizer.progress().round % 20 == 0) optimizer.save(path);
    }
    expect(optimizer.result().mean ==
           daho::solve(daho::Graph::ring(4), cost_of, start, options).mean);
  }
}

inline void check_own_transport() {
  using daho::Receipt;
  const daho::Options options;
  daho::Robot robot(0, 2, cost_of(0), start, options);
  daho::Robot neighbour(1, 2, cost_of(1), start, options);
  std::vector<std::byte> message;
  for (bool is_running = true; is_running;) {
    message.assign_range(neighbour.message_for(0));
    robot.receive(message);
    neighbour.receive(robot.message_for(1));
    expect(robot.ready() || robot.progress().status != daho::Status::running);
    is_running = robot.step();
    is_running = neighbour.step() || is_running;
  }
  expect(is_optimal(robot.parameters(), 2) && is_optimal(robot.iterate(), 2, 1e-4));

  robot.save("robot.daho", "note");
  daho::Robot restarted(0, 2, cost_of(0), start, options);
  expect(restarted.load("robot.daho") == "note" && restarted.parameters() == robot.parameters());
  restarted.cost_changed();
  expect(restarted.step());

  expect(robot.receive(message) == Receipt::stale);
  message.pop_back();
  expect(robot.receive(message) == Receipt::cut_off && robot.receipts()[Receipt::cut_off] == 1);
  for (const Receipt receipt :
       {Receipt::corrupt, Receipt::other_version, Receipt::other_run, Receipt::other_size,
        Receipt::other_start, Receipt::misaddressed, Receipt::invalid}) {
    expect(robot.receipts()[receipt] == 0);
  }
}

}  // namespace released_docs
