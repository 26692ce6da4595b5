// The problems and measures for the deterministic rule. docs/ablations.md describes each study.
#pragma once

#include <cstdint>
#include <daho/core/network.hpp>
#include <string>

#include "settings.hpp"
#include "table.hpp"

namespace ablation {

/// Rounds until every robot is within 1e-8 of the optimum, on the tuning problems over `network`.
Study make_rounds_study(const Settings& settings, const std::string& header,
                        const daho::Network& network);

/// Rounds until a final status, on rotated quadratics with condition numbers from 1e3 to 1e6.
Study make_ill_conditioned_study(const Settings& settings);

/// The worst final error on medians, least absolute deviations and lassos.
Study make_nonsmooth_study(const Settings& settings);

/// The solved runs and the median rounds on NIST's regressions, with contiguous rows.
Study make_nist_study(const Settings& settings);

/// Rounds until `converged`, on least squares with a stiff quadratic penalty outside a box.
Study make_soft_bounds_study(const Settings& settings);

/// Rounds until every robot is within 1e-8 of the optimum, on sparse regressions in 500 parameters.
Study make_sparse_study(const Settings& settings);

/// The error of a sliding-window tracker that gets 10 rounds a frame.
Study make_tracking_study(const Settings& settings);

/// A family of random costs with a known optimum.
enum class CostFamily : std::uint8_t {
  mixed,            ///< Random condition numbers, scales and units, from a start of zero.
  far_start,        ///< The same, from 1e6 times each parameter's unit.
  ill_conditioned,  ///< Rotated, with two parameters and a condition number from 1e6 to 1e12.
};

/// How many of the `converged` statuses on `problem_count` random costs in `Scalar` are wrong.
template <class Scalar>
Study make_status_study(const std::string& header, CostFamily family, int problem_count);

/// Rounds until a final status in `float`, where one parameter is 5e6 times the others.
Study make_large_parameter_study(const Settings& settings);

/// The runs that report `converged` at a saddle.
Study make_saddle_study();

/// The status of a ring in which one robot's cost is concave.
Study make_concave_robot_study();

}  // namespace ablation
