// Checkpoints that earlier builds wrote; stored/generate.cpp says how.

#include <daho/daho.hpp>
#include <format>
#include <sstream>
#include <string>

#include "stored/scenarios.hpp"
#include "support/catch.hpp"
#include "support/quadratic_costs.hpp"
#include "support/temporary_directory.hpp"

namespace {

std::string get_stored_prefix(unsigned version, const std::string& name) {
  return std::format("{}/v{}/{}", DAHO_STORED_DIR, version, name);
}

// Loads a stored checkpoint, checks that the state is the one in its note, and returns the
// continuation of the build that wrote it.
stored::Continuation load_and_compare(stored::Run& run, const std::string& prefix) {
  const std::string note = run.load(prefix);
  CHECK(run.format_state() == note.substr(note.find('\n') + 1));
  stored::Continuation continuation;
  REQUIRE(std::istringstream(note) >> continuation.peak_error >> continuation.final_round);
  return continuation;
}

// `Method` after a change to its private state: one more field from state version 2.
template <class Method, std::uint32_t MinVersion>
struct RevisedMethod : Method {
  template <class Scalar, bool Sampled>
  struct Robot : Method::template Robot<Scalar, Sampled> {
    using Base = typename Method::template Robot<Scalar, Sampled>;
    static constexpr std::uint32_t state_version = 2;
    static constexpr std::uint32_t min_state_version = MinVersion;

    Robot(const Method& method, const daho::Setup<Scalar>& setup) : Base(method, setup) {}

    void visit(daho::Archive& v) {
      Base::visit(v);
      if (v.has_state_version(2)) v(new_field);
    }

    double new_field = 1;
  };
};

// Saves `scenario` in mid-run, and returns its state.
std::string save_mid_run(const stored::Scenario& scenario, const std::string& prefix) {
  const auto run = scenario.make_run();
  for (int round = 0; round < stored::mid_run_round; ++round) run->step();
  run->save(prefix, "note");
  return run->format_state();
}

}  // namespace

TEST_CASE("stored checkpoints restore the state exactly, and continue without a setback") {
  const unsigned version = GENERATE(range(1U, daho::Archive::current_version + 1));
  for (const stored::Scenario& scenario : stored::make_all_scenarios()) {
    if (version > 1 && scenario.save_point == stored::SavePoint::perturbation_test) continue;
    CAPTURE(version, scenario.name);
    const auto run = scenario.make_run();
    const auto expected = load_and_compare(*run, get_stored_prefix(version, scenario.name));
    if (scenario.save_point == stored::SavePoint::converged) {
      CHECK(run->get_progress(0).status == daho::Status::converged);
    }
    const auto [peak_error, final_round] = stored::run_to_end(*run);
    CHECK(run->compute_error() <= scenario.max_final_error);
    CHECK(peak_error <= 2 * expected.peak_error);
    // `load` repeats the shutdown handshake of robots, which takes 2 rounds.
    CHECK(final_round <= std::max(1.2 * expected.final_round, expected.final_round + 2.0));
  }
}

TEST_CASE("a method that cannot read the stored state version continues from the answers") {
  auto scenarios = stored::make_daho_scenarios(RevisedMethod<daho::Daho, 2>{});
  scenarios.append_range(stored::make_extra_scenarios(RevisedMethod<Extra, 2>{}));
  for (const stored::Scenario& scenario : scenarios) {
    if (scenario.save_point == stored::SavePoint::perturbation_test) continue;
    CAPTURE(scenario.name);
    const auto run = scenario.make_run();
    for (int round = 0; round < 5; ++round) run->step();  // Leaves messages that must be discarded.
    load_and_compare(*run, get_stored_prefix(2, scenario.name));
    CHECK(run->get_progress(0).status == daho::Status::running);

    // The rebuilt state is saved in the new version, and resumes bit-identically.
    const support::TemporaryDirectory directory;
    run->step();
    run->save(directory / "rebuilt", "");
    const auto resumed = scenario.make_run();
    resumed->load(directory / "rebuilt");
    stored::run_to_end(*run);
    stored::run_to_end(*resumed);
    CHECK(run->compute_error() <= scenario.max_final_error);
    CHECK(resumed->format_state() == run->format_state());
  }
}

TEST_CASE("a method that reads an older state version keeps its private state") {
  const unsigned version = GENERATE(range(1U, daho::Archive::current_version + 1));
  const auto originals = stored::make_extra_scenarios();
  const auto revisions = stored::make_extra_scenarios(RevisedMethod<Extra, 1>{});
  for (std::size_t k = 0; k < originals.size(); ++k) {
    const auto original = originals[k].make_run();
    const auto revised = revisions[k].make_run();
    for (stored::Run* run : {original.get(), revised.get()}) {
      run->load(get_stored_prefix(version, originals[k].name));
      for (int round = 0; round < 5; ++round) run->step();
    }
    CHECK(revised->format_state() == original->format_state());
  }
}

TEST_CASE("a newer state version is rebuilt too") {
  const support::TemporaryDirectory directory;
  const std::string expected =
      save_mid_run(stored::make_extra_scenarios(RevisedMethod<Extra, 2>{})[0], directory / "state");
  const auto run = stored::make_extra_scenarios()[0].make_run();
  CHECK(run->load(directory / "state") == "note");
  CHECK(run->format_state() == expected);
  stored::run_to_end(*run);
  CHECK(run->compute_error() <= 1e-8);
}

TEST_CASE("a version 1 file is rejected by a method that no longer reads its state") {
  const auto run = stored::make_extra_scenarios(RevisedMethod<Extra, 2>{})[0].make_run();
  run->step();
  const std::string expected = run->format_state();
  CHECK_THROWS_WITH(run->load(get_stored_prefix(1, "extra")),
                    ContainsSubstring("min_state_version"));
  CHECK(run->format_state() == expected);
}

TEST_CASE("checkpoints with a cost without state, and a changing cost, load from version 1") {
  const auto cost_of = [](int robot) { return support::make_quadratic_cost(robot, 2); };
  daho::Optimizer optimizer(daho::Graph::path(2), cost_of, Eigen::VectorXd::Zero(2),
                            {.network = {.delay = 1}});
  daho::Robot robot(0, 2, support::make_noisy_cost(0), Eigen::VectorXf::Zero(2));
  CHECK(optimizer.load(get_stored_prefix(1, "stateless.daho")) == "six rounds");
  CHECK(robot.load(get_stored_prefix(1, "robot-changing.daho")) == "six rounds");
  CHECK(optimizer.progress().round == 6);
  CHECK(robot.progress().round == 6);
  CHECK(robot.receipts()[daho::Receipt::accepted] == 6);
  while (optimizer.step()) continue;
  CHECK(optimizer.status() == daho::Status::converged);
  CHECK(optimizer.result().mean.isApprox(Eigen::Vector2d(1.5, 3), 1e-8));
}
