#include "pursuit/ppo.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace pursuit {
namespace {

constexpr float clip_range = 0.2F;            // PPO clips the probability ratio to 1 +- clip_range.
constexpr float relative_critic_loss = 0.1F;  // at the start of a round, with `use_relative_error`
constexpr float epsilon = 1e-10F;             // avoids division by zero

}  // namespace

PpoCost::PpoCost(BatchedEnvironment& environment, int predator, int batch_size,
                 bool use_relative_error)
    : environment_(&environment),
      predator_index_(predator),
      use_relative_error_(use_relative_error) {
  const int row_count = std::min(batch_size, samples_per_round);
  batch_.observations.resize(row_count, Observation::SizeAtCompileTime);
  batch_.actions.resize(row_count, Action::SizeAtCompileTime);
  batch_.log_density = batch_.reward_to_go = batch_.advantage = Eigen::ArrayXf::Zero(row_count);
}

void PpoCost::begin_round(int /*round*/, const Eigen::VectorXf& x) {
  const RolloutBuffer& rollouts = environment_->get_rollouts(predator_index_);
  const layers::Mlp& critic = environment_->get_policy().critic;
  critic.predict(x.tail(critic.size()), rollouts.observations, advantage_);
  advantage_ = rollouts.reward_to_go - advantage_;
  if (use_relative_error_) {
    critic_weight_ =
        relative_critic_loss * samples_per_round / (advantage_.squaredNorm() + epsilon);
  }
  advantage_.array() -= advantage_.mean();
  advantage_ /= advantage_.norm() / std::sqrt(samples_per_round - 1.0F) + epsilon;
}

const PpoCost::Batch* PpoCost::sample(std::uint64_t key) {
  const RolloutBuffer& rollouts = environment_->get_rollouts(predator_index_);
  daho::Random random(key);
  std::ranges::iota(order_, 0);
  for (int row = 0; row < batch_.advantage.size(); ++row) {
    std::swap(order_[row], order_[row + random.below(samples_per_round - row)]);
    const int step = order_[row];
    batch_.observations.row(row) = rollouts.observations.row(step);
    batch_.actions.row(row) = rollouts.actions.row(step);
    batch_.log_density[row] = rollouts.log_density[step];
    batch_.reward_to_go[row] = rollouts.reward_to_go[step];
    batch_.advantage[row] = advantage_[step];
  }
  return &batch_;
}

double PpoCost::operator()(const Eigen::VectorXf& x, Eigen::VectorXf& gradient,
                           const Batch* batch) const {
  const float sample_weight = 1 / static_cast<float>(batch->advantage.size());

  const auto compute_actor_loss = [&](int first, layers::Block means) {
    means = batch->actions.middleRows(first, means.rows()) - means;
    double loss = 0;
    for (Eigen::Index row = 0; row < means.rows(); ++row) {
      const float log_density = -means.row(row).squaredNorm() / (2 * Policy::variance);
      const float log_ratio = log_density - batch->log_density[first + row];
      const float ratio = log_ratio < layers::min_log_probability ? 0 : std::exp(log_ratio);
      const float unclipped = ratio * batch->advantage[first + row];
      const float clipped =
          std::clamp(ratio, 1 - clip_range, 1 + clip_range) * batch->advantage[first + row];
      loss -= sample_weight * std::min(unclipped, clipped);
      means.row(row) *= unclipped <= clipped ? -sample_weight * unclipped / Policy::variance : 0;
    }
    return loss;
  };
  const auto compute_critic_loss = [&](int first, layers::Block values) {
    values.col(0).array() -= batch->reward_to_go.segment(first, values.rows());
    const double loss = critic_weight_ * sample_weight * values.squaredNorm();
    values *= 2 * critic_weight_ * sample_weight;
    return loss;
  };

  const auto& [actor, critic] = environment_->get_policy();
  return actor.differentiate(x.head(actor.size()), gradient.head(actor.size()), batch->observations,
                             compute_actor_loss) +
         critic.differentiate(x.tail(critic.size()), gradient.tail(critic.size()),
                              batch->observations, compute_critic_loss);
}

}  // namespace pursuit
