#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "daho/core/vector.hpp"
#include "daho/detail/consensus/static_vector.hpp"

/// Anderson extrapolation of a fixed-point iteration whose state is distributed over a team.
///
/// In each cycle every robot takes snapshots of its part of the state. The inner products of the
/// first `window` differences are summed over the team, and the root finds the affine combination
/// of differences with the least norm. The team keeps iterating meanwhile, and applies the
/// coefficients to its newest snapshots. For a linear iteration that equals extrapolating at once
/// and iterating afterwards, so the delay costs no progress.
namespace daho::detail::anderson {

// These two fix the layout of messages, and so are not run-time parameters.
inline constexpr int window = 6;             ///< The differences that a cycle adds.
inline constexpr int capacity = 4 * window;  ///< The differences that are kept.

/// Calls `use(index, newer_age, older_age)` for each inner product of one of the newest `window`
/// differences with one of the newest `length`.
constexpr void for_each_product(int length, const auto& use) {
  int index = 0;
  for (int older = 0; older < length; ++older) {
    for (int newer = 0; newer <= std::min(older, window - 1); ++newer) use(index++, newer, older);
  }
}

/// The number of inner products for `length` differences.
constexpr int count_products(int length) {
  return length == 0 ? 0 : window * length - window * (window - 1) / 2;
}

/// A shorter history's products are a prefix of a longer one's, so any two can be added.
using Products = StaticVector<count_products(capacity)>;

/// One for each difference, the newest first. They sum to 1. An empty list clears the history.
using Coefficients = StaticVector<capacity>;

/// One robot's snapshots of a state that has a row for each parameter.
template <class Scalar>
class History {
 public:
  using State = Eigen::Array<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
  using Column = Eigen::Array<Scalar, Eigen::Dynamic, 1>;

  /// A state of more than `max_state_size` numbers is not extrapolated.
  explicit History(Eigen::Index max_state_size) : max_state_size_(max_state_size) {}

  /// Drops all snapshots, and takes none until the next `begin_cycle`.
  void clear() {
    length_ = 0;
    snapshot_count_ = -1;
  }

  void begin_cycle(const State& state) {
    if (state.size() > max_state_size_) return clear();
    if (recent_.rows() != state.size()) {
      clear();
      recent_.setZero(state.size(), window);
      differences_.setZero(capacity, state.size());
      states_.setZero(state.size(), capacity);
    }
    head_ = (head_ + capacity - window) % capacity;
    length_ = std::min(length_ + window, capacity);
    snapshot_count_ = 0;
    std::copy_n(state.data(), state.size(), &recent_(0, window - 1));
  }

  /// Differences are measured in the norm that gives each row of `state` its entry of `weights`.
  void take_snapshot(const State& state, const Column& weights) {
    if (state.size() != recent_.rows()) clear();
    if (snapshot_count_ < 0) return;
    if (snapshot_count_ < window) {
      const Scalar max_weight = get_max_abs(weights.data(), weights.size());
      const Scalar* previous = &recent_(0, (snapshot_count_ + window - 1) % window);
      const int newest = get_ring_index(window - 1 - snapshot_count_);
      for (Eigen::Index row = 0; row < state.rows(); ++row) {
        const Scalar scale = std::sqrt(weights[row] / max_weight);
        for (Eigen::Index k = row; k < state.size(); k += state.rows()) {
          differences_(newest, k) = scale * (state(k) - previous[k]);
        }
      }
    }
    std::copy_n(state.data(), state.size(), &recent_(0, snapshot_count_ % window));
    snapshot_count_ += snapshot_count_ < 2 * window ? 1 : 1 - window;
  }

  /// This robot's terms of the products; none if it lacks some of this cycle's snapshots.
  [[nodiscard]] Products compute_products() const {
    if (snapshot_count_ < window) return {};
    std::array<std::array<double, capacity>, window> sums{};
    for (Eigen::Index column = 0; column < differences_.cols(); ++column) {
      const Scalar* ring = &differences_(0, column);
      for (int newer = 0; newer < window; ++newer) {
        const double factor = ring[get_ring_index(newer)];
        for (int k = 0; k < capacity; ++k) sums[newer][k] += factor * ring[k];
      }
    }
    Products products(count_products(length_));
    for_each_product(length_, [&](int index, int newer, int older) {
      products[index] = sums[newer][get_ring_index(older)];
    });
    return products;
  }

  /// Ends the cycle: adds the sum of coefficient * (snapshot - newest snapshot) to `state`. Returns
  /// false, and leaves `state` unchanged, if it lacks the snapshots.
  bool extrapolate(const Coefficients& coefficients, State& state) {
    const bool is_possible = snapshot_count_ >= window && state.size() == recent_.rows() &&
                             coefficients.size() >= window && coefficients.size() <= length_;
    length_ = is_possible ? coefficients.size() : 0;
    for (int age = 0; age < length_; ++age) {
      const auto coefficient = static_cast<Scalar>(coefficients[age]);
      const Scalar* newest = &states_(0, head_);
      Scalar* snapshot = &states_(0, get_ring_index(age));
      if (age < window) {
        std::copy_n(&recent_(0, (snapshot_count_ - 1 - age) % window), state.size(), snapshot);
      }
      for (Eigen::Index k = 0; k < state.size(); ++k) {
        state(k) += coefficient * (snapshot[k] - newest[k]);
      }
    }
    return is_possible;
  }

  void visit(auto& v) {
    v(recent_, differences_, states_, head_, length_, snapshot_count_);
    const Eigen::Index size = recent_.rows();
    v.expect(differences_.cols() == size && states_.rows() == size);
    v.expect(size == 0 || (recent_.cols() == window && differences_.rows() == capacity &&
                           states_.cols() == capacity));
    v.expect(head_ >= 0 && head_ < capacity && length_ <= capacity);
    v.expect(snapshot_count_ <= 2 * window);
    v.expect(snapshot_count_ < 0 ? length_ >= 0 : length_ >= window && size > 0);
  }

 private:
  [[nodiscard]] int get_ring_index(int age) const { return (head_ + age) % capacity; }

  Eigen::Index max_state_size_;
  State recent_;       // The newest `window` snapshots, in a ring.
  State differences_;  // A column for each entry of the state: a ring that starts at `head_`.
  State states_;       // For each difference, the snapshot that represents it in `extrapolate`.
  int head_ = 0;
  int length_ = 0;
  int snapshot_count_ = -1;  // In this cycle, reduced modulo `window` above 2 * window.
};

}  // namespace daho::detail::anderson
