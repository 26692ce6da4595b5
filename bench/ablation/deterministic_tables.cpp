// The ablations of the deterministic rule. Each row is a name, and the settings that remove one
// mechanism.
#include <limits>

#include "deterministic_studies.hpp"
#include "support/methods.hpp"
#include "tables.hpp"

namespace ablation {

std::vector<Table> make_deterministic_tables(const Settings& settings) {
  using daho::Daho;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr auto rule = [](Daho& m) -> auto& { return m.parameters.deterministic; };

  // clang-format off
  const std::vector<Ablation> newton_rows{
      {"no Newton method", [](Daho& m) { rule(m).newton.max_size = 0; }},
      {"one trial point in a cycle", [](Daho& m) { rule(m).newton.trial_count = 1; }},
      {"derivatives at one trial point", [](Daho& m) { rule(m).newton.derivative_budget = 0; }},
      {"no watchdog steps", [](Daho& m) { rule(m).newton.max_watchdog_steps = 0; }},
      {"size floor of 0.1 in the trust region", [](Daho& m) { rule(m).newton.min_relative_size = 0.1; }},
      {"no ADMM after model mismatches", [](Daho& m) { rule(m).max_mismatch_count = infinity; }},
  };
  const std::vector<Ablation> speed_rows{
      {"no Anderson extrapolation", [](Daho& m) { rule(m).anderson.max_state_size = 0; }},
      {"no history from earlier cycles", [](Daho& m) { rule(m).anderson.history_length = 6; }},
      {"no over-relaxation", [](Daho& m) { rule(m).relaxation = 0.5; }},
      {"one penalty block", [](Daho& m) { rule(m).penalty.block_count = 1; }},
      {"no equilibration", [](Daho& m) { rule(m).solver.probe.pass_count = 1; }},
      {"no penalty balancing", [](Daho& m) { rule(m).penalty.balance_exponent = 0; }},
  };
  const std::vector<Ablation> nonsmooth_rows{
      {"hard switch", [](Daho& m) { m.hard_switch = true; }},
      {"no switch", [](Daho& m) { rule(m).parts.soft_switch.blend_below = 0; }},
      {"step floor without DLAS", [](Daho& m) { rule(m).solver.max_step_size = 0; }},
      {"DLAS without the step floor", [](Daho& m) { rule(m).solver.step_floor_scale = 0; }},
      {"no halving after an overshoot", [](Daho& m) { rule(m).solver.overshoot_factor = 1; }},
  };
  const std::vector<Ablation> status_rows{
      // A perturbation below `max_return_distance` passes without a return.
      {"no perturbation test", [](Daho& m) { auto& test = rule(m).test; test.min_gain = test.max_gain = 0.1; test.min_odds = 0; }},
      {"two trials in `float`", [](Daho& m) { rule(m).test.min_odds = 1e3; }},
      {"no reset of large duals", [](Daho& m) { rule(m).test.may_reset_duals = 0; }},
  };
  const std::vector<PairedAblation> safeguard_rows{
      {{"no per-parameter accuracy in local solves", [](Daho& m) { rule(m).solver.max_relative_step = infinity; }}, make_large_parameter_study(settings)},
      {{"extrapolation near concavity", [](Daho& m) { rule(m).test.avoids_saddles = 0; }}, make_saddle_study()},
      {{"no penalty growth at concavity", [](Daho& m) { rule(m).penalty.concavity_growth = 1; }}, make_concave_robot_study()},
      {{"no prediction of the drift", [](Daho& m) { rule(m).max_prediction = 0; }}, make_tracking_study(settings)},
      {{"no timing of the flood", [](Daho& m) { m.parameters.consensus.max_steps_per_hop = 1; }}, make_rounds_study(settings, "rounds with delays of up to 5", {.delay = 5})},
  };
  // clang-format on

  std::vector<Study> newton_studies{make_rounds_study(settings, "Convex", {})};
  if (!settings.nist_directory.empty()) newton_studies.push_back(make_nist_study(settings));
  newton_studies.push_back(make_soft_bounds_study(settings));
  newton_studies.push_back(make_nonsmooth_study(settings));

  const Daho admm = support::make_daho(/*is_admm_only=*/true);
  const int cost_count = settings.scale(200);
  return {make_matrix_table("deterministic-newton", newton_studies, newton_rows),
          make_matrix_table("deterministic-rounds",
                            {make_rounds_study(settings, "No loss", {}),
                             make_rounds_study(settings, "30% loss", {.loss = 0.3}),
                             make_ill_conditioned_study(settings), make_sparse_study(settings)},
                            speed_rows, admm),
          make_matrix_table("deterministic-nonsmooth", {make_nonsmooth_study(settings)},
                            nonsmooth_rows, admm),
          make_matrix_table(
              "deterministic-status",
              {make_status_study<double>("`double`", CostFamily::mixed, cost_count),
               make_status_study<float>("`float`", CostFamily::mixed, cost_count),
               make_status_study<float>("`float`, far start", CostFamily::far_start, cost_count),
               make_status_study<float>("`float`, ill-conditioned", CostFamily::ill_conditioned,
                                        3 * cost_count)},
              status_rows, admm),
          make_paired_table("deterministic-safeguards", safeguard_rows, admm)};
}

}  // namespace ablation
