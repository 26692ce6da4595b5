#pragma once

#include <algorithm>
#include <cstdint>

#include "daho/core/vector.hpp"
#include "daho/detail/deterministic/reduction.hpp"

namespace daho::detail {

/// Secants of the changed costs along the iterates' last moves s, summed over the team.
struct DriftStatistics {
  double descent = 0;       ///< The change of the cost lowered its gradient by this, times s.
  double curvature = 0;     ///< s.H s
  double penalty_norm = 0;  ///< s.M s, for the total penalty M.

  /// Whether some cost keeps changing, and is convex along its drift.
  [[nodiscard]] bool is_measured() const { return curvature > 0 && penalty_norm > 0; }

  /// The fraction of s by which the change moved the optimum along s, from 0 to 1. Only a change of
  /// the cost contributes, so the team's own oscillations lower this gain instead of feeding it.
  [[nodiscard]] double get_prediction_gain() const {
    return is_measured() ? std::clamp(descent / curvature, 0.0, 1.0) : 0;
  }

  void add(const DriftStatistics& other) {
    descent = saturate(descent + other.descent);
    curvature = saturate(curvature + other.curvature);
    penalty_norm = saturate(penalty_norm + other.penalty_norm);
  }
  void visit(auto& v) { v(descent, curvature, penalty_norm); }
};

/// How one robot's iterate moved between the last two changes of its cost, which form a frame. Its
/// vectors are empty until the cost changes.
template <class Scalar>
class Drift {
 public:
  /// Changes that are over `max_frame_rounds` apart are unrelated.
  explicit Drift(std::int64_t max_frame_rounds) : max_frame_rounds_(max_frame_rounds) {}

  void count_round() { age_ = std::min(age_, max_frame_rounds_) + 1; }

  /// Records that a change of the cost lowered its gradient at the iterate `x` by `decrease`.
  /// Returns whether that ends a frame.
  bool record_change(const Vector<Scalar>& x, const auto& decrease) {
    const bool ends_frame = last_point_.size() == x.size() && age_ <= max_frame_rounds_;
    move_.resize(x.size());
    double descent = 0;
    for (Eigen::Index k = 0; k < x.size(); ++k) {
      move_[k] = ends_frame ? x[k] - last_point_[k] : 0;
      descent += double{move_[k]} * decrease[k];
    }
    secant_ = {.descent = saturate(descent)};
    frame_rounds_ = ends_frame ? age_ : -1;
    last_point_ = x;
    age_ = 0;
    return ends_frame;
  }

  /// The move s in the last frame.
  [[nodiscard]] const Vector<Scalar>& get_move() const { return move_; }
  [[nodiscard]] std::int64_t get_frame_rounds() const { return frame_rounds_; }

  /// Records s.H s for the changed cost.
  void record_curvature(double curvature) { secant_.curvature = saturate(curvature); }

  /// This robot's terms under `total_penalty`. They are zero once the next change is overdue.
  [[nodiscard]] DriftStatistics compute_statistics(const auto& total_penalty) const {
    if (age_ > frame_rounds_ || move_.size() != total_penalty.size()) return {};
    double norm = 0;
    for (Eigen::Index k = 0; k < move_.size(); ++k) {
      norm += double{total_penalty[k]} * move_[k] * move_[k];
    }
    return {secant_.descent, secant_.curvature, saturate(norm)};
  }

  void visit(auto& v) { v(last_point_, move_, secant_, age_, frame_rounds_); }

 private:
  std::int64_t max_frame_rounds_;
  Vector<Scalar> last_point_;  // The iterate at the last change.
  Vector<Scalar> move_;
  DriftStatistics secant_;
  std::int64_t age_ = 0;            // The rounds since the last change.
  std::int64_t frame_rounds_ = -1;  // Those between the last two, or -1.
};

}  // namespace daho::detail
