#pragma once

#include <cstdint>

#include "pursuit/environment.hpp"

namespace pursuit {

/// One predator's cost on its own rollouts of the round: the actor's clipped objective of
/// proximal policy optimization (Schulman et al. 2017, Eq. 7) plus the critic's squared error.
class PpoCost {
 public:
  /// The steps in a batch, a row each. A cost holds one batch at a time.
  struct Batch {
    Eigen::MatrixXf observations;
    Eigen::MatrixXf actions;
    Eigen::ArrayXf log_density;
    Eigen::ArrayXf reward_to_go;
    Eigen::ArrayXf advantage;
  };

  /// A batch holds `batch_size` distinct steps, or all of the round's if there are fewer.
  ///
  /// With `use_relative_error`, the critic's error is scaled to start each round at 0.1. Its
  /// gradient is then of the actor's size, not a hundred times larger. The two networks share no
  /// parameter, so the minimizers are unchanged.
  PpoCost(BatchedEnvironment& environment, int predator, int batch_size, bool use_relative_error);

  /// Computes the standardized advantages of the latest rollouts, with the critic in `x`.
  void begin_round(int round, const Eigen::VectorXf& x);

  const Batch* sample(std::uint64_t key);

  double operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient, const Batch* batch) const;

  void visit(auto& v) { v(*environment_); }

 private:
  BatchedEnvironment* environment_;
  int predator_index_;
  bool use_relative_error_;
  float critic_weight_ = 1;
  Eigen::VectorXf advantage_ = Eigen::VectorXf::Zero(samples_per_round);
  Eigen::ArrayXi order_{samples_per_round};
  Batch batch_;
};

}  // namespace pursuit
