#pragma once

// With DAHO_COMPILED, which the CMake target daho::compiled defines, the drivers and default DAHO
// come from its library, src/compiled.cpp.

#include <Eigen/Core>
#include <memory>

#include "daho/detail/runtime/method_runtime.hpp"
#include "daho/detail/runtime/robot_protocol.hpp"
#include "daho/detail/runtime/simulator.hpp"
#include "daho/methods/daho.hpp"

namespace daho::detail {

template <int... Settings>
struct EigenLayout {};

/// The settings that decide how Eigen aligns and frees a vector. Flags such as -march change them.
using CurrentEigenLayout =
    EigenLayout<EIGEN_MAX_ALIGN_BYTES, EIGEN_MAX_STATIC_ALIGN_BYTES, EIGEN_MALLOC_ALREADY_ALIGNED>;

#ifdef DAHO_COMPILED

/// The library defines this for its own layout only, so a program with another one fails to link.
void build_daho_compiled_with_the_same_flags(CurrentEigenLayout layout);

inline void check_eigen_layout() { build_daho_compiled_with_the_same_flags({}); }

template <class Scalar>
using DahoConfigFactory = std::unique_ptr<RunConfig<Scalar>>(int, Vector<Scalar>, const Options&,
                                                             const Daho&);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and a type.
#define DAHO_INSTANTIATE(prefix, Scalar)                                        \
  prefix class Simulator<Scalar>;                                               \
  prefix class RobotProtocol<Scalar>;                                           \
  prefix DahoConfigFactory<Scalar> make_run_config<Daho, Scalar, false, false>; \
  prefix DahoConfigFactory<Scalar> make_run_config<Daho, Scalar, false, true>;  \
  prefix DahoConfigFactory<Scalar> make_run_config<Daho, Scalar, true, false>;  \
  prefix DahoConfigFactory<Scalar> make_run_config<Daho, Scalar, true, true>
// NOLINTEND(bugprone-macro-parentheses)

DAHO_INSTANTIATE(extern template, float);
DAHO_INSTANTIATE(extern template, double);

#else

inline void check_eigen_layout() {}

#endif

}  // namespace daho::detail
