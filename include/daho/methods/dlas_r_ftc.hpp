#pragma once

#include <string_view>

#include "daho/detail/dlas_robot.hpp"
#include "daho/methods/constants.hpp"

namespace daho {

/// Our variant of DLAS-R-FTC (Rikos, Bastianello, Charalambous and Johansson, 2025), derived from a
/// third party's summary of the paper: gradient descent with a step size that it finds itself, on
/// any strongly connected digraph. A round takes 2 N - 1 exchanges. It has no stopping rule.
struct DlasRFtc {
  static constexpr std::string_view name = "dlas-r-ftc";
  static constexpr bool has_stopping_rule = false;
  static constexpr bool directed = true;

  double first_step = 1e-6;  ///< The initial step size (eta_0).
  double safety = 0.5;       ///< The step size is at most this over the Lipschitz estimate (alpha).
  double smoothing = 0.5;    ///< The weight of the past in that estimate (kappa).

  /// Throws `std::invalid_argument` if a constant is out of range, or `options` has faults.
  void check(const Options& options) const {
    require_positive("DlasRFtc::first_step", first_step);
    require_positive("DlasRFtc::safety", safety);
    detail::require(smoothing >= 0 && smoothing < 1, "DlasRFtc::smoothing", smoothing,
                    "at least 0 and below 1");
    require_perfect_network(options, name);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(first_step, safety, smoothing); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  using Robot = detail::DlasRobot<Scalar, Sampled, detail::MeanGradientUpdate>;
};

/// The update in a third party's summary of DLAS-R-FTC. It is not verified against the paper, whose
/// abstract claims convergence to the optimum. In the summary nothing mixes parameters or
/// gradients, so each robot goes to the optimum of its own cost, and the run diverges if the
/// robots' curvatures differ widely.
struct DlasRFtcAsPublished {
  static constexpr std::string_view name = "dlas-r-ftc-as-published";
  static constexpr bool has_stopping_rule = false;
  static constexpr bool directed = true;

  double first_step = 1e-6;  ///< The initial step size (eta_0).
  double safety = 0.5;       ///< The step size is at most this over the Lipschitz estimate (alpha).
  double smoothing = 0.5;    ///< The weight of the past in that estimate (kappa).

  /// Throws `std::invalid_argument` if a constant is out of range, or `options` has faults.
  void check(const Options& options) const {
    DlasRFtc{first_step, safety, smoothing}.check(options);
  }

  /// Lists the constants, so that a checkpoint with others is refused.
  void visit(auto& v) { v(first_step, safety, smoothing); }

  /// One robot's state machine; see `RobotOf`.
  template <class Scalar, bool Sampled>
  using Robot = detail::DlasRobot<Scalar, Sampled, detail::LocalGradientUpdate>;
};

}  // namespace daho
