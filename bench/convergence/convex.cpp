// Tunes one method on each small problem of a suite, and writes its best runs to DIR/convex.csv.
// With --sparse or --tracking, it writes DIR/sparse.csv or DIR/tracking.csv for those problems.
// With --nist, it scores the method on NIST's regressions instead, and writes DIR/nist.csv.

#include <CLI/CLI.hpp>
#include <exception>
#include <filesystem>
#include <iostream>
#include <limits>
#include <sstream>
#include <vector>

#include "method_registry.hpp"
#include "output.hpp"
#include "sparse.hpp"
#include "support/methods.hpp"
#include "support/nist.hpp"
#include "support/random_problems.hpp"
#include "tracking.hpp"

namespace convergence {
namespace {

std::map<std::string, daho::Graph> make_graphs() {
  return {{"ring-10", daho::Graph::ring(10)},
          {"ring-20", daho::Graph::ring(20)},
          {"grid-4x5", daho::Graph::grid(4, 5)},
          {"star-10", daho::Graph::star(10)},
          {"path-8", daho::Graph::path(8)},
          {"random-12", daho::Graph::random(12, 0.2, 2)},
          {"complete-10", daho::Graph::complete(10)},
          {"path-6", daho::Graph::path(6)},
          {"ring-6", daho::Graph::ring(6)},
          {"ring-16", daho::Graph::ring(16)},
          {"path-32", daho::Graph::path(32)},
          {"ring-32", daho::Graph::ring(32)},
          {"random-32", daho::Graph::random(32, 0.05, 3)}};
}

// The rounds until default DAHO reports `converged` at its default tolerance, or else an empty
// string.
std::string format_rounds_to_converged(const BenchmarkProblem& benchmark) {
  Optimizer optimizer(benchmark.graph, benchmark.problem, benchmark.problem.get_start(),
                      {.max_rounds = max_rounds, .threads = 1}, daho::Daho{});
  while (optimizer.step()) continue;
  const bool is_converged = optimizer.status() == daho::Status::converged;
  return is_converged ? std::to_string(optimizer.progress().round) : "";
}

// The rounds of a flood from robot 0, which is the root, and of the sum back to it.
int count_cycle_rounds(const daho::Graph& graph) {
  std::vector<int> depths(graph.size(), -1);
  std::vector<int> queue{0};
  depths[0] = 0;
  for (std::size_t k = 0; k < queue.size(); ++k) {
    for (const int neighbour : graph.neighbours(queue[k])) {
      if (depths[neighbour] >= 0) continue;
      depths[neighbour] = depths[queue[k]] + 1;
      queue.push_back(neighbour);
    }
  }
  return 2 * depths[queue.back()];
}

std::string format_best_trials(const std::string& method, const daho::Graph& graph,
                               std::uint64_t seed, int max_dimension) {
  std::ostringstream out;
  out << "problem,reached,error,rounds,exchanges,bytes,gradients,constants,converged_rounds,cycle_"
         "rounds\n";
  for (const auto& problem : seed == 0 ? support::make_standard_problems(graph.size())
                                       : support::draw_held_out_problems(graph.size(), seed)) {
    if (problem.dimension > max_dimension) continue;
    const BenchmarkProblem benchmark{problem, graph};
    TrialResult best;
    for (const Candidate& candidate : get_method_registry().at(method)(benchmark)) {
      const TrialResult trial = search_constant(candidate, benchmark.optimum);
      if (!best.is_better_than(trial)) best = trial;
    }
    const daho::Progress& progress = best.progress;
    out << problem.name << ',' << best.has_reached_target() << ',' << best.error << ','
        << progress.round << ',' << progress.exchanges << ',' << progress.bytes << ','
        << progress.gradients << ',' << best.constants << ','
        << (method == "daho" ? format_rounds_to_converged(benchmark) : "") << ','
        << count_cycle_rounds(graph) << '\n';
  }
  return out.str();
}

int run_program(int argc, char** argv) {
  std::string method;
  std::string graph;
  std::uint64_t seed = 0;
  int max_dimension = std::numeric_limits<int>::max();
  SparseSettings sparse;
  bool is_tracking = false;
  std::filesystem::path output_directory;
  std::filesystem::path nist_directory;
  std::string split = "contiguous";
  const std::map<std::string, support::nist::Split> splits{
      {"contiguous", support::nist::Split::contiguous},
      {"interleaved", support::nist::Split::interleaved}};
  CLI::App app("Rounds to an error of 1e-8 on small problems, with the best constants.");
  app.add_option("--method", method, "One of --methods; with --nist, daho or daho-admm")
      ->required();
  auto* suite = app.add_option_group("Problems")->require_option(1);
  suite->add_option("--graph", graph)->check(CLI::IsMember(make_graphs()));
  suite->add_option("--nist", nist_directory, "Directory with NIST's .dat files");
  app.add_option("--seed", seed, "0 is the fixed problems; any other draws held-out ones");
  app.add_option("--max-dimension", max_dimension, "Skip the small problems with more parameters");
  app.add_option("--sparse", sparse.family, "Solve this family of large regressions instead");
  app.add_option("--dimension", sparse.dimension, "Its parameters")->check(CLI::PositiveNumber);
  app.add_option("--rounds", sparse.round_limit, "The limit on each of its runs")
      ->check(CLI::PositiveNumber);
  app.add_flag("--tracking", is_tracking, "Run the sliding-window trackers instead");
  app.add_option("--split", split, "Of NIST's rows over the robots")->check(CLI::IsMember(splits));
  app.add_option("--out", output_directory, "Directory for the CSV file")->required();
  app.add_flag_callback(
      "--methods",
      [] {
        for (const auto& entry : get_method_registry()) std::cout << entry.first << '\n';
        throw CLI::Success();
      },
      "List the methods");
  CLI11_PARSE(app, argc, argv);

  const bool is_nist = graph.empty();
  const auto is_known_method =
      is_nist ? CLI::IsMember({"daho", "daho-admm"}) : CLI::IsMember(get_method_registry());
  if (const std::string error = is_known_method(method); !error.empty()) {
    throw std::invalid_argument("--method: " + error);
  }
  if (is_nist) {
    const auto solver = support::nist::make_ring_solver(support::make_daho(method == "daho-admm"),
                                                        splits.at(split));
    write_nist_score(output_directory, support::nist::compute_score(nist_directory, solver));
  } else if (is_tracking) {
    write_file(output_directory / "tracking.csv",
               format_tracking_errors(method, make_graphs().at(graph), seed));
  } else if (!sparse.family.empty()) {
    write_file(output_directory / "sparse.csv",
               format_sparse_trial(method, make_graphs().at(graph), seed, sparse));
  } else {
    write_file(output_directory / "convex.csv",
               format_best_trials(method, make_graphs().at(graph), seed, max_dimension));
  }
  return 0;
}

}  // namespace
}  // namespace convergence

int main(int argc, char** argv) {
  try {
    return convergence::run_program(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "daho-convex: " << error.what() << '\n';
    return 1;
  }
}
