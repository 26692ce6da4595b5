#include <memory>

#include "mnist/digits.hpp"

int main(int argc, char** argv) {
  mnist::DataSettings data;
  const runner::Program program{
      .task = runner::Task::mnist,
      .name = "daho-mnist",
      .description = "Robots that each have only some classes train one digit classifier.",
      .score_name = "accuracy",
      .defaults = {.graph = "ring", .round_count = 1600, .batch_size = 64, .robot_count = 10},
      .flags = {
          {"--data", "A directory with the four IDX files, gzipped or not", &data.directory},
          {"--partition",
           "How the training images are divided among the robots",
           &data.partition,
           {"label", "dirichlet", "even"}},
          {"--alpha", "For --partition dirichlet: the smaller, the fewer robots see each label",
           &data.alpha},
          {"--holdout",
           "Score on this many training images, kept from the robots, in place of the test images",
           &data.holdout},
      }};
  return runner::run_program(argc, argv, program, [&](const runner::Settings& settings) {
    return std::make_unique<mnist::Digits>(settings, data);
  });
}
