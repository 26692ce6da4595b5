// Runs the frozen programs in released_docs/, or with an argument the one for MPI. They share this
// translation unit, so that the library is compiled once.

// EXTRA comes first, to show that its own includes are enough.
#include "released_docs/extra.hpp"

// Each complete program is included in a namespace below, so its headers must precede it.
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <daho/adapters/autodiff.hpp>
#include <daho/daho.hpp>
#include <iostream>
#include <vector>

#include "released_docs/deploying.hpp"
#include "released_docs/methods.hpp"
#include "released_docs/new_method.hpp"
#include "released_docs/options.hpp"

#ifdef DAHO_HAS_MPI
#include "released_docs/mpi.hpp"
#endif

#ifdef DAHO_HAS_CERES
#include <ceres/autodiff_cost_function.h>
#include <ceres/loss_function.h>

#include <daho/adapters/ceres.hpp>

namespace ceres_program {
#include "released_docs/ceres.cpp"
}
#endif

namespace quickstart_program {
#include "released_docs/quickstart.cpp"
}
namespace tutorial_program {
#include "released_docs/tutorial.cpp"
}
namespace autodiff_program {
#include "released_docs/autodiff.cpp"
}

int main([[maybe_unused]] int argc, [[maybe_unused]] char** argv) try {
  using namespace released_docs;
#ifdef DAHO_HAS_MPI
  if (argc > 1) return check_mpi(argc, argv);
#endif
  expect(quickstart_program::main() == 0);
  expect(tutorial_program::main() == 0);
  expect(autodiff_program::main() == 0);
#ifdef DAHO_HAS_CERES
  expect(ceres_program::main() == 0);
#endif
  check_options_and_result();
  check_statuses();
  check_graphs();
  check_cost_members();
  check_methods();
  check_new_method();
  check_simulated_faults();
  check_checkpoints();
  check_own_transport();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
