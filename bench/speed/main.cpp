#include <iostream>
#include <span>
#include <string_view>

#include "mnist/digits.hpp"
#include "speed.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);  // Removes Google Benchmark's flags from argv.
  const std::span<char*> flags(argv + 1, argc - 1);
  const auto has_flag = [&](std::string_view flag) {
    return flags.size() == 2 && flags[0] == flag;
  };
  if (has_flag("--export")) {
    speed::write_problems(flags[1]);
    return 0;
  }
  if (!flags.empty() && !has_flag("--data")) {
    std::cerr << "Usage: daho-speed [--benchmark_filter=REGEX ...] [--data DIR | --export FILE]\n";
    return 2;
  }
  speed::register_machine_benchmarks();
  speed::register_network_benchmarks();
  speed::register_round_benchmarks(
      has_flag("--data") ? flags[1] : mnist::DataSettings::get_default_directory());
  speed::register_solve_benchmarks();
  speed::register_scaling_benchmarks();
  speed::register_part_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
