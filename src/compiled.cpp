// The library of the CMake target daho::compiled.

#include "daho/detail/runtime/precompiled.hpp"

namespace daho::detail {

void build_daho_compiled_with_the_same_flags(CurrentEigenLayout /*layout*/) {}

DAHO_INSTANTIATE(template, float);
DAHO_INSTANTIATE(template, double);

}  // namespace daho::detail
