#pragma once

#include <daho/methods/daho.hpp>

namespace support {

/// Default DAHO. With `is_admm_only`, it treats a small cost as it does one that is too large for
/// the team's Newton method.
inline daho::Daho make_daho(bool is_admm_only) {
  daho::Daho method;
  if (is_admm_only) method.parameters.deterministic.newton.max_size = 0;
  return method;
}

}  // namespace support
