// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// The code and the names in docs/new-method.md.
#pragma once

#include <daho/consensus/mixer.hpp>
#include <daho/consensus/ratio_consensus.hpp>
#include <daho/consensus/summed_dual.hpp>
#include <daho/core/vector.hpp>
#include <daho/daho.hpp>
#include <daho/local/adam.hpp>
#include <daho/local/dlas.hpp>
#include <daho/local/lbfgs.hpp>
#include <daho/local/quasi_newton.hpp>

#include "extra.hpp"
#include "fixture.hpp"

namespace released_docs {

template <class... Parts>
inline constexpr bool are_defined = ((sizeof(Parts) > 0) && ...);

static_assert(are_defined<daho::Mixer<float>, daho::Outgoing<float>, daho::Payload<float>,
                          daho::SummedDual<float>, daho::RatioConsensus, daho::Adam<float>,
                          daho::Lbfgs<float>, daho::QuasiNewton<float>, daho::Dlas>);

/// A method with every optional member. Each robot's answer is the largest id that has reached it.
struct MaxConsensus {
  static constexpr std::string_view name = "max-consensus";
  static constexpr bool directed = true;

  int offset = 0;

  void visit(auto& v) { v(offset); }

  template <class Scalar, bool Sampled>
  class Robot {
   public:
    struct Message {
      int sender = 0;
      daho::Vector<Scalar> values;

      void visit(auto& v) { v(sender, values); }
    };

    Robot(const MaxConsensus& method, const daho::Setup<Scalar>& setup)
        : id_(setup.id), x_(setup.start.array() + setup.id + method.offset) {
      expect(setup.team_size == 3 && setup.options.max_rounds == 2);
    }

    void write(int /*to*/, Message& message) const { message = {id_, x_}; }

    bool step(const daho::Inbox<Message>& inbox) {
      for (const auto& [from, message] : inbox) {
        expect(from == message->sender);
        x_ = x_.cwiseMax(message->values);
      }
      return true;
    }

    [[nodiscard]] const daho::Vector<Scalar>& parameters() const { return x_; }

    [[nodiscard]] daho::Figures figures() const {
      return {.status = daho::Status::running, .phase = daho::Phase::admm};
    }

    void visit(auto& v) { v.sized(x_); }

   private:
    int id_;
    daho::Vector<Scalar> x_;
  };
};

inline void check_new_method() {
  const daho::Graph graph = daho::Graph::ring(4);
  const auto result =
      daho::solve(graph, cost_of, start, {.max_rounds = 800}, Extra{.step_size = 0.02});
  expect(is_optimal(result.mean, 4));

  daho::Optimizer optimizer(daho::Digraph::ring(3), cost_of, start, {.max_rounds = 2},
                            MaxConsensus{.offset = 10});
  while (optimizer.step()) continue;
  expect(optimizer.result().mean == Eigen::Vector2d(12, 12));
  expect(optimizer.progress().phase == daho::Phase::admm);
}

}  // namespace released_docs
