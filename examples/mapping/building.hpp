#pragma once

#include <vector>

#include "mapping/floor_plan.hpp"

namespace mapping {

/// The built-in plan: an office floor with a corridor, seven rooms and a hall.
FloorPlan make_building();

/// The poses of seven loops through `make_building()`, each of which sees only a part of it.
std::vector<Points> make_building_loops();

}  // namespace mapping
