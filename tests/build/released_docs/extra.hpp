// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

#pragma once

#include <daho/consensus/mixer.hpp>
#include <daho/methods/constants.hpp>

// EXTRA (Shi, Ling, Wu and Yin, 2015): gradient descent, corrected by the summed disagreement.
struct Extra {
  static constexpr std::string_view name = "extra";

  double step_size = 0.1;

  void check(const daho::Options& options) const {
    daho::require_positive("Extra::step_size", step_size);
    daho::require_perfect_network(options, name);
  }

  template <class Scalar, bool Sampled>
  class Robot {
   public:
    using Message = typename daho::Mixer<Scalar>::Message;

    Robot(const Extra& method, const daho::Setup<Scalar>& setup)
        : cost_(&setup.cost),
          step_size_(static_cast<Scalar>(method.step_size)),
          x_(setup.start),
          correction_(daho::Vector<Scalar>::Zero(setup.start.size())) {}

    void write(int /*to*/, Message& message) const { x_.write(message); }

    bool step(const daho::Inbox<Message>& inbox) {
      cost_->sample();
      (*cost_)(*x_, gradient_);
      x_.mix(inbox, mixed_);
      correction_ += (mixed_ - *x_) / 2;
      x_.send((mixed_ + *x_) / 2 + correction_ - step_size_ * gradient_);
      return true;  // The round has ended.
    }

    [[nodiscard]] const daho::Vector<Scalar>& parameters() const { return *x_; }

    void visit(auto& v) { v.sized(x_, correction_); }

   private:
    daho::Cost<Scalar>* cost_;
    Scalar step_size_;
    daho::Mixer<Scalar> x_;
    daho::Vector<Scalar> correction_, gradient_, mixed_;
  };
};
