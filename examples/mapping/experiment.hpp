#pragma once

#include <memory>

#include "mapping/scenario.hpp"
#include "runner/experiment.hpp"

namespace mapping {

/// The mapping experiment on the scenario in `files`. Its score is the validation loss. It sets
/// `settings.robot_count`, and replaces the graph "radio" by the radius for the plan's scale.
std::unique_ptr<runner::Experiment> make_experiment(runner::Settings& settings,
                                                    const ScenarioFiles& files);

}  // namespace mapping
