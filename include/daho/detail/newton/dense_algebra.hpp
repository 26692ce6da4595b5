#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "daho/core/vector.hpp"

// Plain loops for the root's matrices of a few hundred rows. Eigen's product and eigensolver would
// add seconds to the compile time of every program that includes daho.
namespace daho::detail {

/// a * b for square matrices, with `a` transposed if asked.
inline Eigen::MatrixXd multiply(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b,
                                bool transposes_a = false) {
  const Eigen::Index size = a.rows();
  Eigen::MatrixXd product = Eigen::MatrixXd::Zero(size, size);
  for (Eigen::Index j = 0; j < size; ++j) {
    for (Eigen::Index k = 0; k < size; ++k) {
      const double factor = b(k, j);
      for (Eigen::Index i = 0; factor != 0 && i < size; ++i) {
        product(i, j) += (transposes_a ? a(k, i) : a(i, k)) * factor;
      }
    }
  }
  return product;
}

/// Scales the rows and columns of the symmetric `a` towards a largest entry of 1 (Ruiz, 2001), by
/// at most `max_scales`. Returns the factors.
inline Eigen::VectorXd equilibrate(Eigen::MatrixXd& a, const Eigen::VectorXd& max_scales) {
  constexpr int pass_count = 8;  // A definite matrix needs one.
  const Eigen::Index size = a.rows();
  Eigen::VectorXd scales = Eigen::VectorXd::Ones(size);
  Eigen::VectorXd factors(size);
  for (int pass = 0; pass < pass_count; ++pass) {
    for (Eigen::Index j = 0; j < size; ++j) {
      const double entry = pass == 0 ? std::abs(a(j, j)) : get_max_abs(&a(0, j), size);
      factors[j] = entry > 0 ? std::min(1 / std::sqrt(entry), max_scales[j] / scales[j]) : 1;
      scales[j] *= factors[j];
    }
    for (Eigen::Index k = 0; k < a.size(); ++k) a(k) = a(k) * factors[k % size] * factors[k / size];
  }
  return scales;
}

/// Diagonalizes the symmetric matrix `a` in place by cyclic Jacobi rotations, and returns the
/// eigenvectors as columns. Unlike the QR algorithm, this finds the small eigenvalues of a graded
/// matrix to high relative accuracy (Demmel and Veselic, 1992), and leaves zero rows untouched.
inline Eigen::MatrixXd diagonalize(Eigen::MatrixXd& a) {
  constexpr int max_sweep_count = 40;  // Convergence is quadratic, and takes about 10.
  const Eigen::Index size = a.rows();
  Eigen::MatrixXd vectors = Eigen::MatrixXd::Identity(size, size);
  for (int sweep = 0, rotation_count = 1; sweep < max_sweep_count && rotation_count > 0; ++sweep) {
    rotation_count = 0;
    for (Eigen::Index p = 0; p < size; ++p) {
      for (Eigen::Index q = p + 1; q < size; ++q) {
        const double off = a(q, p);
        const double app = a(p, p);
        const double aqq = a(q, q);
        if (!(std::abs(off) >
              epsilon<double> * std::sqrt(std::abs(app)) * std::sqrt(std::abs(aqq))))
          continue;
        ++rotation_count;
        const double theta = (aqq - app) / (2 * off);
        const double tangent = std::copysign(1, theta) / (std::abs(theta) + std::hypot(theta, 1));
        const double cosine = 1 / std::sqrt(1 + tangent * tangent);
        const double sine = tangent * cosine;
        for (Eigen::MatrixXd* matrix : {&a, &vectors}) {
          double* first = &(*matrix)(0, p);
          double* second = &(*matrix)(0, q);
          for (Eigen::Index k = 0; k < size; ++k) {
            const double x = first[k];
            first[k] = cosine * x - sine * second[k];
            second[k] = sine * x + cosine * second[k];
          }
        }
        a(p, p) = app - tangent * off;
        a(q, q) = aqq + tangent * off;
        a(p, q) = a(q, p) = 0;
        for (Eigen::Index k = 0; k < size; ++k) {
          a(p, k) = a(k, p);
          a(q, k) = a(k, q);
        }
      }
    }
  }
  return vectors;
}

}  // namespace daho::detail
