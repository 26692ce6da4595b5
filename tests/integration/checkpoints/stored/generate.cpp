// Writes the checkpoints of scenarios.hpp into the directory that its argument names.
//
// v1/ is from a build against commit 1d18072, checked out in OLD:
//   g++ -std=c++23 -O1 -I OLD/include -I OLD/examples -I /usr/include/eigen3 generate.cpp
// v1/pursuit.daho is the file `checkpoint` from that commit's example:
//   daho-pursuit --method centralized --batch 16 --no-picture --eval-every 2 --rounds 2
// v1/stateless.daho and v1/robot-changing.daho are from its `test_run [store]`.
// The current version's directory is from the target generate_checkpoints.

#include <format>
#include <iostream>
#include <memory>
#include <stdexcept>

#include "scenarios.hpp"

namespace {

std::unique_ptr<stored::Run> run_to_save_point(const stored::Scenario& scenario) {
  const int final_round = stored::run_to_end(*scenario.make_run()).final_round;
  const int save_round =
      final_round > stored::mid_run_round ? stored::mid_run_round : final_round / 2;
  auto run = scenario.make_run();
  const auto is_at_save_point = [&] {
    switch (scenario.save_point) {
      case stored::SavePoint::perturbation_test:  // Only then is the iterate not the answer.
        return run->get_iterate(0) != run->get_answer(0);
      case stored::SavePoint::converged:  // Robot 1 is the last to step.
        return run->get_progress(1).status == daho::Status::converged;
      default:
        return run->get_progress(0).round == save_round;
    }
  };
  for (bool is_running = true; !is_at_save_point(); is_running = run->step()) {
    if (!is_running) throw std::runtime_error(scenario.name + " ended before its save point");
  }
  return run;
}

}  // namespace

// Each note holds this build's continuation from the save point, and then the state to restore.
int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: " << argv[0] << " DIRECTORY\n";
    return 1;
  }
  for (const stored::Scenario& scenario : stored::make_all_scenarios()) {
#if __has_include(<daho/detail/newton/search.hpp>)
    if (scenario.save_point == stored::SavePoint::perturbation_test) continue;
#endif
    const auto [peak_error, final_round] = stored::run_to_end(*run_to_save_point(scenario));
    const auto run = run_to_save_point(scenario);
    run->save(std::format("{}/{}", argv[1], scenario.name),
              std::format("{} {}\n{}", peak_error, final_round, run->format_state()));
    std::cout << scenario.name << ": round " << run->get_progress(0).round << " of " << final_round
              << '\n';
  }
}
