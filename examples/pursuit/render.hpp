#pragma once

#include "pursuit/environment.hpp"
#include "runner/canvas.hpp"

namespace pursuit {

/// Renders three episodes of the last round: the worst, the median and the best.
runner::Canvas render_episodes(const BatchedEnvironment& environment);

}  // namespace pursuit
