#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "daho/core/vector.hpp"
#include "daho/local/subproblem.hpp"

namespace daho {

/// One robot's edge variables in relaxed ADMM (Bastianello, Carli, Schenato and Todescato, 2021),
/// with a diagonal penalty R that both ends of an edge must share.
///
/// Each edge has a variable u = z - lambda / R. In a round the robot sends the reflection 2 x - u,
/// sets u += relaxation * (received - u), and minimizes f(x) + sum of (x - u).R (x - u) / 2. Any u
/// is a valid state, so a lost message or a poor extrapolation costs time and not accuracy.
/// Edges are numbered from 1.
template <class Scalar>
class RelaxedAdmm {
 public:
  using Array = Eigen::Array<Scalar, Eigen::Dynamic, 1>;
  /// Column 0 is the iterate x, and column j the variable u of edge j.
  using State = Eigen::Array<Scalar, Eigen::Dynamic, Eigen::Dynamic>;

  /// Starts at the iterate `start`, with no edges and a penalty of 0. `relaxation` is between 0 and
  /// 1; textbook ADMM has 0.5.
  RelaxedAdmm(const Vector<Scalar>& start, double relaxation)
      : relaxation_(static_cast<Scalar>(relaxation)),
        state_(start),
        penalty_(Array::Zero(start.size())) {}

  /// The iterate and the edge variables.
  [[nodiscard]] State& get_state() { return state_; }
  /// The iterate and the edge variables.
  [[nodiscard]] const State& get_state() const { return state_; }
  /// The diagonal of R.
  [[nodiscard]] const Array& get_penalty() const { return penalty_; }
  /// The number of edges.
  [[nodiscard]] int get_degree() const { return static_cast<int>(state_.cols()) - 1; }

  /// The penalty of parameter `index`, summed over the edges. Without edges it is R, which makes
  /// the round a proximal step.
  [[nodiscard]] Scalar get_total_penalty(Eigen::Index index) const {
    return static_cast<Scalar>(std::max(1, get_degree())) * penalty_[index];
  }

  /// Adds an edge with a dual of zero, and returns its number.
  int add_edge() {
    state_.conservativeResize(Eigen::NoChange, state_.cols() + 1);
    std::copy_n(state_.data(), size(), &state_(0, get_degree()));
    return get_degree();
  }

  /// Replaces the edges: edge j continues edge `previous_edges[j - 1]`, or is new if that is 0.
  void set_edges(const std::vector<int>& previous_edges) {
    State next(size(), std::ssize(previous_edges) + 1);
    for (int j = 0; j < next.cols(); ++j) {
      std::copy_n(get_column(j > 0 ? previous_edges[j - 1] : 0), size(), &next(0, j));
    }
    state_.swap(next);
  }

  /// Writes the `reflection` to send on `edge`. For edge 0 it is that of a new edge.
  void write_reflection(int edge, Vector<Scalar>& reflection) const {
    reflection.resize(size());
    const Scalar* x = state_.data();
    const Scalar* u = get_column(edge);
    for (Eigen::Index k = 0; k < size(); ++k) reflection[k] = x[k] + (x[k] - u[k]);
  }

  /// Updates u with the `reflection` received on `edge` (Eq. 6). Returns the largest
  /// `measure(index, residual)`, where the residual, received - u, is zero at the optimum.
  double update_edge_variable(int edge, const Vector<Scalar>& reflection, const auto& measure) {
    Scalar* u = &state_(0, edge);
    double max_residual = 0;
    for (Eigen::Index k = 0; k < size(); ++k) {
      const Scalar residual = reflection[k] - u[k];
      u[k] += relaxation_ * residual;
      max_residual = std::max<double>(max_residual, measure(k, residual));
    }
    return max_residual;
  }

  /// Sets the iterate to `x`, the solution of the subproblem.
  void set_iterate(const Vector<Scalar>& x) { std::copy_n(x.data(), size(), state_.data()); }

  /// Adds `factor` times `direction` to the iterate, and keeps the duals.
  void shift_state(const Vector<Scalar>& direction, double factor) {
    for (int j = 0; j <= get_degree(); ++j) {
      for (Eigen::Index k = 0; k < size(); ++k) {
        state_(k, j) += static_cast<Scalar>(factor) * direction[k];
      }
    }
  }

  /// Sets all duals to zero.
  void reset_duals() {
    for (int j = 1; j <= get_degree(); ++j) std::copy_n(state_.data(), size(), &state_(0, j));
  }

  /// Sets each entry of R to `penalty_of(index)`, and keeps the duals. Returns whether R changed.
  bool set_penalty(const auto& penalty_of) {
    bool has_changed = false;
    for (Eigen::Index k = 0; k < size(); ++k) {
      const auto next = static_cast<Scalar>(penalty_of(k));
      if (next == penalty_[k]) continue;
      const Scalar x = state_(k, 0);
      const Scalar ratio = next > 0 ? penalty_[k] / next : 0;
      for (int j = 1; j <= get_degree(); ++j) state_(k, j) = x + (state_(k, j) - x) * ratio;
      penalty_[k] = next;
      has_changed = true;
    }
    return has_changed;
  }

  /// Writes the round's `subproblem`, centered on the iterate. Resets any u that is not finite.
  void write_subproblem(DiagonalSubproblem<Scalar>& subproblem) {
    subproblem.proximal_center.resize(size());
    subproblem.total_penalty.resize(size());
    subproblem.dual.resize(size());
    const Scalar* x = state_.data();
    for (Eigen::Index k = 0; k < size(); ++k) {
      subproblem.proximal_center[k] = x[k];
      subproblem.total_penalty[k] = get_total_penalty(k);
      subproblem.dual[k] = 0;
    }
    for (int j = 1; j <= get_degree(); ++j) {
      Scalar* u = &state_(0, j);
      for (Eigen::Index k = 0; k < size(); ++k) {
        if (!std::isfinite(u[k])) u[k] = x[k];
        subproblem.dual[k] += penalty_[k] * (x[k] - u[k]);
      }
    }
  }

  /// Lists the state, for checkpoints.
  void visit(auto& v) {
    const Eigen::Index expected_size = size();
    v(state_, penalty_);
    v.expect(state_.rows() == expected_size && state_.cols() > 0 && size() == expected_size);
  }

 private:
  [[nodiscard]] Eigen::Index size() const { return penalty_.size(); }

  // An unknown edge has u = x, which is a dual of zero.
  [[nodiscard]] const Scalar* get_column(int edge) const {
    return &state_(0, edge > 0 && edge <= get_degree() ? edge : 0);
  }

  Scalar relaxation_;
  State state_;
  Array penalty_;
};

}  // namespace daho
