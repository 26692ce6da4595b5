#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "daho/detail/newton/dense_algebra.hpp"
#include "daho/detail/newton/messages.hpp"
#include "daho/detail/newton/model.hpp"
#include "daho/detail/newton/parameters.hpp"

namespace daho::detail {

/// The kind of a mode with this `curvature`, of which `error` is the finite-difference error. The
/// curvature is the sum of `terms` that cancel, and is relative to the largest in the basis.
inline Mode::Kind classify_mode(double curvature, double error, double terms,
                                bool is_basis_diagonal, double precision,
                                const NewtonParameters& parameters) {
  const double resolution = std::cbrt(precision);  // The weakest curvature that one basis resolves.
  const bool is_inaccurate = error > parameters.max_curvature_error * curvature;
  const double min_fraction = is_inaccurate ? resolution : parameters.noise_margin * precision;
  if (!is_basis_diagonal && curvature < min_fraction * terms) return Mode::Kind::free;
  if (curvature < resolution) return Mode::Kind::unresolved;
  if (!is_inaccurate) return Mode::Kind::regular;
  // An error that is small for each axis can still be large for a weak combination of them.
  const bool are_axes_accurate = is_basis_diagonal && error < parameters.max_curvature_error;
  return are_axes_accurate ? Mode::Kind::unresolved : Mode::Kind::nonsmooth;
}

/// The model at `x`, from the team's `derivatives` over the finite-difference `steps`. `precision`
/// is the epsilon of the costs' scalar.
inline QuadraticModel fit_model(const Eigen::VectorXd& x, const double* derivatives, Basis steps,
                                double precision, const NewtonParameters& parameters) {
  const Eigen::Index size = x.size();
  const DerivativeLayout layout{size};
  const double rounding = parameters.noise_margin * precision;
  QuadraticModel model;
  model.modes.resize(size);
  model.gradient = Eigen::VectorXd::Map(derivatives, size);
  model.gradient_terms = Eigen::VectorXd::Map(derivatives + layout.get_gradient_terms(), size);
  model.gradient_noise = Eigen::VectorXd::Map(derivatives + layout.get_gradient_noise(), size);
  model.coupling_terms = model.root_diagonal = Eigen::VectorXd::Zero(size);
  Eigen::MatrixXd a(size, size);  // S' H S.
  for (Eigen::Index j = 0; j < size; ++j) {
    for (Eigen::Index i = 0; i <= j; ++i) a(i, j) = a(j, i) = derivatives[layout.get_hessian(i, j)];
  }
  const Eigen::MatrixXd hessian = multiply(steps.inverse, multiply(a, steps.inverse), true);
  for (Eigen::Index k = 0; k < size; ++k) {
    for (Eigen::Index j = 0; j < size; ++j)
      model.coupling_terms[k] += std::abs(hessian(j, k) * x[j]);
    model.root_diagonal[k] = std::sqrt(std::abs(hessian(k, k)));
  }

  // A curvature below `rounding` times the terms that cancel in it is noise, and is not scaled up.
  Eigen::VectorXd max_scales(size);
  for (Eigen::Index j = 0; j < size; ++j) {
    max_scales[j] = 1 / (std::sqrt(rounding) * steps.sum_magnitudes(j, model.root_diagonal));
    if (get_max_abs(&a(0, j), size) > 0) continue;
    const bool has_slope = steps.sum_magnitudes(j, model.gradient_terms) > 0;
    model.modes[j].kind = has_slope ? Mode::Kind::linear : Mode::Kind::flat;
  }
  const Eigen::VectorXd scales = equilibrate(a, max_scales);
  for (Eigen::Index j = 0; j < size; ++j) steps.scale_vector(j, scales[j]);
  const Eigen::MatrixXd rotation = diagonalize(a);
  model.basis = {multiply(steps.vectors, rotation), multiply(rotation, steps.inverse, true),
                 steps.is_diagonal};

  for (Eigen::Index j = 0; j < size; ++j) {
    Mode& mode = model.modes[j];
    mode.curvature = a(j, j);
    mode.slope = model.basis.project(j, model.gradient);
    double slope_error = rounding * model.basis.sum_magnitudes(j, model.gradient_terms);
    if (mode.has_curvature()) {
      mode.noise = std::abs(model.basis.project(j, model.gradient_noise));
      slope_error += parameters.noise_margin * mode.noise;
      double error = 0;  // The two sides of a difference may agree by chance, so noise counts too.
      for (Eigen::Index i = 0; i < size; ++i) {
        const double weight = std::abs(rotation(i, j) * scales[i]);
        error += weight * (weight * derivatives[layout.get_curvature_errors() + i] + mode.noise);
      }
      const double curvature = std::abs(mode.curvature);
      const double terms = std::pow(model.basis.sum_magnitudes(j, model.root_diagonal), 2);
      mode.magnitude = std::max({curvature, rounding * terms, std::cbrt(precision * precision)});
      mode.kind = classify_mode(curvature, error, terms, steps.is_diagonal, precision, parameters);
    }
    if (mode.kind == Mode::Kind::unresolved) model.basis.is_diagonal = false;
    // Noise over a curvature near zero would give a long step in a random direction.
    const bool is_weak = mode.kind != Mode::Kind::regular && mode.kind != Mode::Kind::nonsmooth;
    if (is_weak && std::abs(mode.slope) <= slope_error) mode.slope = 0;
  }
  model.compute_newton_step();
  return model;
}

}  // namespace daho::detail
