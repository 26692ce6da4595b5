#pragma once

#include "daho/consensus/ratio_consensus.hpp"
#include "daho/core/method.hpp"
#include "daho/local/dlas.hpp"

namespace daho::detail {

/// The harmonic mean of the step sizes, along the team's mean gradient.
struct MeanGradientUpdate {
  static void write_terms(double step_size, const auto& gradient, Eigen::VectorXd& terms) {
    terms.resize(1 + gradient.size());
    terms << 1 / step_size, gradient.template cast<double>();
  }

  template <class Scalar>
  static double take_step(const auto& sums, int team_size, const auto& /*gradient*/,
                          Vector<Scalar>& x) {
    x -= (sums.tail(x.size()) / sums[0]).template cast<Scalar>();
    return team_size / sums[0];
  }
};

/// The arithmetic mean of the step sizes, along the robot's own gradient.
struct LocalGradientUpdate {
  static void write_terms(double step_size, const auto& /*gradient*/, Eigen::VectorXd& terms) {
    terms.setConstant(1, step_size);
  }

  template <class Scalar>
  static double take_step(const auto& sums, int team_size, const auto& gradient,
                          Vector<Scalar>& x) {
    x -= static_cast<Scalar>(sums[0] / team_size) * gradient;
    return sums[0] / team_size;
  }
};

/// The robot of DLAS-R-FTC. `Update::write_terms` gives what the team sums, and
/// `Update::take_step` moves x by those sums and returns the step size.
template <class Scalar, bool Sampled, class Update>
class DlasRobot {
 public:
  using Message = RatioConsensus::Message;

  DlasRobot(const auto& method, const Setup<Scalar>& setup)
      : cost_(&setup.cost),
        team_size_(setup.team_size),
        x_(setup.start),
        previous_x_(x_),
        gradient_(Vector<Scalar>::Zero(x_.size())),
        dlas_(method.first_step, method.safety, method.smoothing, initial_growth),
        consensus_(setup.id, setup.team_size) {}

  void write(int /*to*/, Message& message) const { message = consensus_.message(); }

  bool step(const Inbox<Message>& inbox) {
    if (consensus_.waiting()) {
      for (const auto& received : inbox) consensus_.receive(*received.message);
      consensus_.step(inbox.out_degree);
    } else {
      update_gradient();
      Update::write_terms(dlas_.step(), gradient_, terms_);
      consensus_.begin({terms_.data(), static_cast<std::size_t>(terms_.size())});
    }
    if (consensus_.waiting()) return false;
    previous_x_ = x_;
    const Eigen::Map<const Eigen::VectorXd> sums(consensus_.sums().data(),
                                                 std::ssize(consensus_.sums()));
    figures_.counted = sums.size() > 0 ? team_size_ : 1;
    if (sums.size() > 0) figures_.step_size = Update::take_step(sums, team_size_, gradient_, x_);
    return true;
  }

  [[nodiscard]] const Vector<Scalar>& parameters() const { return x_; }
  [[nodiscard]] Figures figures() const { return figures_; }

  void cost_changed() { previous_x_ = x_; }

  void visit(auto& v) { v.sized(x_, previous_x_, gradient_, dlas_, figures_); }

 private:
  // rho_0. The first step is only a probe, and must not limit the next ones.
  static constexpr double initial_growth = 1e6;

  void update_gradient() {
    cost_->sample();
    const bool has_moved = x_ != previous_x_;
    // Both ends of a secant need the same data.
    if (has_moved && (Sampled || cost_->changes())) (*cost_)(previous_x_, gradient_);
    previous_gradient_.swap(gradient_);
    (*cost_)(x_, gradient_);
    if (!all_finite(gradient_)) figures_.status = Status::diverged;
    if (!has_moved) return;
    dlas_.update((gradient_ - previous_gradient_).norm() / (x_ - previous_x_).norm());
  }

  Cost<Scalar>* cost_;
  int team_size_;
  Vector<Scalar> x_, previous_x_, gradient_, previous_gradient_;
  Dlas dlas_;
  RatioConsensus consensus_;
  Eigen::VectorXd terms_;
  Figures figures_;
};

}  // namespace daho::detail
