#pragma once

#include <vector>

#include "settings.hpp"
#include "table.hpp"

namespace ablation {

/// The tables of each rule. No problem is solved, and no file is read, until one is formatted.
std::vector<Table> make_deterministic_tables(const Settings& settings);
std::vector<Table> make_sampled_tables(const Settings& settings);

}  // namespace ablation
