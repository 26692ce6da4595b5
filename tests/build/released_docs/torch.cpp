// Frozen at release 0.1.0. Never edit this file to follow a rename: see ../CMakeLists.txt.

// The LibTorch code of docs/adapters.md, on a linear regression in place of Fashion-MNIST.

#include "daho/adapters/torch.hpp"

#include <torch/nn/modules/linear.h>

#include <daho/daho.hpp>
#include <vector>

namespace {

// The loss of `network` on random rows of `inputs`, against y = 2 x - 1.
torch::Tensor batch_loss(torch::nn::Linear& network, const torch::Tensor& inputs) {
  const auto batch = inputs.index_select(0, torch::randint(inputs.size(0), {8}, torch::kLong));
  return (network->forward(batch) - (2 * batch - 1)).square().mean();
}

}  // namespace

int main() {
  constexpr int robots = 3;
  constexpr int rounds = 300;
  constexpr std::uint64_t seed = 1;
  torch::manual_seed(seed);
  std::vector<torch::nn::Linear> networks;
  std::vector<torch::Tensor> shares;
  for (int robot = 0; robot < robots; ++robot) {
    networks.emplace_back(1, 1);
    shares.push_back(torch::rand({20, 1}) + (robot - 1));
  }

  auto cost_of = [&](int robot) {
    auto loss = [&, robot](std::uint64_t) { return batch_loss(networks[robot], shares[robot]); };
    return daho::TorchCost(networks[robot].ptr(), loss);
  };
  const Eigen::VectorXf start = daho::get_parameters(*networks[0]);
  const auto result =
      daho::solve(daho::Graph::ring(robots), cost_of, start, {.max_rounds = rounds, .seed = seed});
  for (int robot = 0; robot < robots; ++robot) {
    daho::set_parameters(*networks[robot], result.parameters[robot]);
  }

  // A loss without a key is a deterministic cost, and the third argument is its weight.
  const daho::TorchCost weighted(networks[0].ptr(), [&] { return networks[0]->bias.sum(); }, 20);
  const bool is_trained =
      daho::get_parameters(*networks[2]).isApprox(Eigen::Vector2f(2, -1), 1e-2F);
  return is_trained && weighted.weight() == 20 ? 0 : 1;
}
