// Training runs, for the sampled rule. A score is a mean over the seeds, and over every fourth
// robot.
#pragma once

#include <vector>

#include "settings.hpp"
#include "table.hpp"

namespace ablation {

/// The accuracy on MNIST in rounds 150 and 300, with one digit for each robot of a ring.
Study make_mnist_study(const Settings& settings);

/// The final loss of each task of the suite that is not held out.
std::vector<Study> make_suite_studies(const Settings& settings);

}  // namespace ablation
