#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>

#include "daho/core/method.hpp"
#include "daho/graph/mixing.hpp"

namespace daho {

/// What a `Mixer` must conserve in an exchange in which its weights have to be scaled down.
enum class Conservation : std::uint8_t {
  none,  ///< Nothing: the excess is dropped, so each result is a convex combination.
  sum,   ///< The team's sum, as gradient tracking needs: the excess is added in later exchanges.
};

/// A vector that a robot sends to its neighbours, and averages with theirs by Metropolis weights.
/// The weight of a lost message goes to the robot's own vector.
///
/// Both ends of a link must use the same degrees, and only past ones are known to both, so each
/// robot announces its largest degree so far. A robot that has just joined announces 0, and both
/// ends skip its links in that exchange. If a degree rises by so much that the robot's weights sum
/// to more than 1, it scales them to sum to 1.
template <class Scalar>
class Mixer {
 public:
  /// What a robot sends in one exchange.
  struct Message {
    Payload<Scalar> vector;  ///< The vector to average.
    int degree = 0;          ///< The sender's largest degree so far.

    /// Lists the fields, for encoding.
    void visit(auto& v) { v(vector, degree); }
  };

  /// Sends `initial` in the first exchange. `conservation` applies if weights are scaled down.
  explicit Mixer(const Vector<Scalar>& initial, Conservation conservation = Conservation::sum)
      : sent_(initial), conservation_(conservation) {}

  /// Fills in `message`, which is the same for every neighbour.
  void write(Message& message) const {
    message.vector.refer_to(*sent_);
    message.degree = degree_;
  }

  /// Sets `result` to this robot's row of (1 - mixing) I + mixing W, times its own vector and those
  /// in `inbox`. `projection(message)` selects this mixer's part of a larger message.
  template <class OuterMessage, class Projection = std::identity>
  void mix(const Inbox<OuterMessage>& inbox, Vector<Scalar>& result, double mixing = 1,
           Projection projection = {}) {
    result = *sent_;
    double weight_sum = 0;
    for (const auto& received : inbox) {
      const Message& message = std::invoke(projection, *received.message);
      if (degree_ <= 0 || message.degree <= 0) continue;
      const double weight = metropolis_weight(degree_, std::min(message.degree, max_robots));
      result += static_cast<Scalar>(mixing * weight) * (*message.vector - *sent_);
      weight_sum += weight;
    }
    degree_ = std::max(degree_, inbox.out_degree);
    if (weight_sum > 1) {
      normalize_step(result, weight_sum);
    } else if (excess_) {
      release_excess(result);
    }
  }

  /// The vector that is being sent.
  const Vector<Scalar>& operator*() const { return *sent_; }

  /// Sends `vector` from the next exchange on. Call it at most once in a step.
  void send(const auto& vector) {
    sent_.next() = vector;
    sent_.publish();
  }

  /// Lists the state, for checkpoints.
  void visit(auto& v) {
    v(sent_, degree_);
    if (v.version() >= 2) {
      v(excess_);
    } else {
      excess_.reset();
    }
  }

 private:
  // Scales the step from the sent vector to `result` by 1 / weight_sum.
  void normalize_step(Vector<Scalar>& result, double weight_sum) {
    const auto excess_fraction = static_cast<Scalar>(1 - 1 / weight_sum);
    if (conservation_ == Conservation::sum) {
      if (!excess_) excess_ = Vector<Scalar>::Zero(result.size());
      *excess_ += excess_fraction * (result - *sent_);
    }
    result -= excess_fraction * (result - *sent_);
  }

  // Moves one link's weight of the excess into `result`, until the rest is below rounding.
  void release_excess(Vector<Scalar>& result) {
    const auto weight =
        static_cast<Scalar>(metropolis_weight(std::clamp(degree_, 0, max_robots), 0));
    result += weight * *excess_;
    *excess_ *= 1 - weight;
    if (excess_->norm() <= detail::epsilon<Scalar> * result.norm()) excess_.reset();
  }

  Outgoing<Scalar> sent_;
  Conservation conservation_;
  std::optional<Vector<Scalar>> excess_;  // The part of past steps that is yet to be added.
  int degree_ = 0;
};

}  // namespace daho
