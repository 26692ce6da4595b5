// Small problems for the sampled rule's safeguards. docs/ablations.md describes each study.
#pragma once

#include "settings.hpp"
#include "table.hpp"

namespace ablation {

/// The worst error of a regression in which one robot's inputs are 100 times the others'.
Study make_stiff_robot_study(const Settings& settings);

/// The rounds in which a regression fits a robot's data that arrives late.
Study make_late_data_study(const Settings& settings);

/// The worst error of a regression after one round of gradients 1e8 times too large.
Study make_gradient_spike_study(const Settings& settings);

/// The worst error of a logistic regression with one event in about 3000 examples.
Study make_rare_event_study(const Settings& settings);

/// The range of the weight that is given to a gradient that occurs in one batch of 30 to 300.
Study make_rare_gradient_study(const Settings& settings);

}  // namespace ablation
