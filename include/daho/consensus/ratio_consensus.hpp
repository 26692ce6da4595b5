#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "daho/core/random.hpp"
#include "daho/detail/consensus/modular.hpp"
#include "daho/detail/error.hpp"

namespace daho {

/// Finite-time exact ratio consensus: the team's sums of some numbers, with the same bits at every
/// robot, after 2 (N - 1) exchanges on any strongly connected digraph.
///
/// Each exchange is the linear iteration v_i += (sum of the in-neighbours' v_j) - out_degree * v_i.
/// Its limit follows from the first iterates and their minimal recurrence. In floating point that
/// is too ill-conditioned beyond a dozen robots, so the values are fixed-point numbers modulo a
/// prime. One value, the probe, gives the recurrence and is the ratio's denominator. The first
/// N - 1 exchanges also agree on each term's binary exponent, and the others carry the terms. The
/// error of a sum is at most N^2 / 2^58 of its largest term.
class RatioConsensus {
  using Residue = detail::Residue;

 public:
  /// The work of each robot grows with the square of the team's size.
  static constexpr int max_team_size = 4096;

  /// What a robot sends in one exchange.
  struct Message {
    Residue probe;                        ///< The probe's iterate.
    std::vector<std::int16_t> exponents;  ///< The terms' largest so far, in the first half.
    std::vector<Residue> numbers;         ///< The terms' iterates, in the second half.

    /// Lists the fields, for encoding.
    void visit(auto& v) { v(probe, exponents, numbers); }
  };

  /// For robot `id` of `team_size`. Throws `std::invalid_argument` above `max_team_size`.
  RatioConsensus(int id, int team_size) : id_(id), team_size_(team_size) {
    detail::require(team_size <= max_team_size, "the number of robots", team_size,
                    detail::make_string("at most ", max_team_size,
                                        " for a method that waits for ratio consensus"));
    for (int i = 0; i < team_size; ++i) probe_sum_ = probe_sum_ + to_residue(hash_combine(i));
  }

  /// Starts to sum `terms`. Every robot must do so after the same exchange, with as many terms.
  void begin(std::span<const double> terms) {
    sums_.assign(terms.begin(), terms.end());
    message_.probe = to_residue(hash_combine(id_));
    message_.exponents.resize(terms.size());
    std::transform(terms.begin(), terms.end(), message_.exponents.begin(), compute_exponent);
    received_probe_ = {};
    probe_differences_.clear();
    history_.clear();
    is_waiting_ = true;
    advance();
  }

  /// What to send to every out-neighbour.
  [[nodiscard]] const Message& message() const { return message_; }

  /// Adds the `message` of one in-neighbour. Call it before `step`.
  void receive(const Message& message) {
    if (!is_waiting_) return;
    received_probe_ = received_probe_ + message.probe;
    if (message.exponents.size() == message_.exponents.size()) {
      for (std::size_t k = 0; k < message_.exponents.size(); ++k) {
        message_.exponents[k] = std::max(message_.exponents[k], message.exponents[k]);
      }
    }
    if (message.numbers.size() == message_.numbers.size()) {
      for (std::size_t k = 0; k < message_.numbers.size(); ++k) {
        message_.numbers[k] = message_.numbers[k] + message.numbers[k];
      }
    }
  }

  /// Ends an exchange in which the robot sent to `out_degree` others.
  void step(int out_degree) {
    const Residue degree(out_degree);
    probe_differences_.push_back(received_probe_ - degree * message_.probe);
    message_.probe = message_.probe + probe_differences_.back();
    received_probe_ = {};
    const auto previous = std::span(history_).last(message_.numbers.size());
    for (std::size_t k = 0; k < previous.size(); ++k) {
      message_.numbers[k] = message_.numbers[k] - degree * previous[k];
    }
    advance();
  }

  /// Whether more exchanges are needed.
  [[nodiscard]] bool waiting() const { return is_waiting_; }

  /// The sums, or none if a term was not finite, a message was lost or a robot was unreachable.
  [[nodiscard]] std::span<const double> sums() const {
    return is_waiting_ ? std::span<const double>() : sums_;
  }

 private:
  static constexpr std::int16_t nonfinite_exponent = 2000;

  static Residue to_residue(std::uint64_t key) {
    return Residue(static_cast<std::int64_t>(key >> 4U));
  }

  // |term| is below 2 to this power.
  static std::int16_t compute_exponent(double term) {
    if (!std::isfinite(term)) return nonfinite_exponent;
    return static_cast<std::int16_t>(term == 0 ? -nonfinite_exponent : std::ilogb(term) + 1);
  }

  // The most bits that leave room for the sum of term k and its sign.
  [[nodiscard]] int get_fraction_bits(std::size_t k) const {
    return 60 - static_cast<int>(std::bit_width(static_cast<unsigned>(team_size_))) - exponents_[k];
  }

  void advance() {
    const auto exchange_count = std::ssize(probe_differences_);
    if (exchange_count == team_size_ - 1) quantize_terms();
    history_.insert(history_.end(), message_.numbers.begin(), message_.numbers.end());
    if (exchange_count == 2 * (team_size_ - 1)) compute_sums();
  }

  // Two numbers are appended: a hash of the exponents, whose known sum detects a failure, and the
  // probe's initial value, as the denominator.
  void quantize_terms() {
    exponents_ = message_.exponents;
    message_.exponents.clear();
    std::uint64_t key = 0;
    for (std::size_t k = 0; k < sums_.size(); ++k) {
      const double scaled = std::ldexp(sums_[k], get_fraction_bits(k));
      message_.numbers.emplace_back(std::isfinite(scaled) ? std::llrint(scaled) : 0);
      key = hash_combine(key, exponents_[k]);
    }
    checksum_ = to_residue(key);
    message_.numbers.push_back(checksum_);
    message_.numbers.push_back(to_residue(hash_combine(id_)));
  }

  // The recurrence of the probe's differences cancels every mode but the limit.
  void compute_sums() {
    is_waiting_ = false;
    const std::span<const Residue> c =
        berlekamp_massey_.find_minimal_recurrence(probe_differences_);
    std::vector<Residue>& limit = message_.numbers;
    const std::size_t count = limit.size();
    limit.assign(count, Residue());
    for (std::size_t j = 0; j < c.size() && std::ssize(c) <= team_size_; ++j) {
      const auto values = std::span(history_).subspan((c.size() - 1 - j) * count, count);
      for (std::size_t k = 0; k < count; ++k) limit[k] = limit[k] + c[j] * values[k];
    }
    const Residue scale = probe_sum_ * limit.back().compute_inverse();
    if (scale * limit[count - 2] != Residue(team_size_) * checksum_ ||
        std::ranges::contains(exponents_, nonfinite_exponent)) {
      sums_.clear();
    }
    for (std::size_t k = 0; k < sums_.size(); ++k) {
      sums_[k] =
          std::ldexp(static_cast<double>((scale * limit[k]).to_signed()), -get_fraction_bits(k));
    }
    limit.clear();
  }

  int id_;
  int team_size_;
  Residue probe_sum_;
  bool is_waiting_ = false;
  Message message_;
  Residue received_probe_;                  // The sum of this exchange's probes.
  std::vector<Residue> probe_differences_;  // One for each exchange.
  std::vector<Residue> history_;            // The numbers, after each exchange.
  std::vector<std::int16_t> exponents_;
  Residue checksum_;
  std::vector<double> sums_;  // The robot's own terms, until the end.
  detail::BerlekampMassey berlekamp_massey_;
};

}  // namespace daho
