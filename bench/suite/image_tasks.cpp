#include <daho/local/adam.hpp>
#include <memory>

#include "mnist/idx.hpp"
#include "mnist/partition.hpp"
#include "suite/task.hpp"

namespace suite {
namespace {

constexpr int pooled_side = mnist::image_side / 2;
constexpr int feature_count = pooled_side * pooled_side;
constexpr int hidden_width = 32;
constexpr int scored_image_count = 2000;

// The first images of Fashion-MNIST's training split: those for training, and then the scored ones.
struct Fashion {
  static constexpr int training_count = 30'000;

  mnist::Images images;
  Eigen::MatrixXf features{feature_count, training_count + scored_image_count};  // From 0 to 1.
  std::vector<std::uint8_t> labels;

  explicit Fashion(const std::string& directory)
      : images(mnist::read_split(directory, "train", "install dataset-fashion-mnist")),
        labels(images.labels) {
    if (images.size() < features.cols()) {
      throw std::invalid_argument(directory + " has fewer images than Fashion-MNIST");
    }
    features.setZero();
    for (std::ptrdiff_t k = 0; k < features.cols() * mnist::pixels_per_image; ++k) {
      const std::ptrdiff_t row = k / mnist::image_side % mnist::image_side;
      features(row / 2 * pooled_side + k % mnist::image_side / 2, k / mnist::pixels_per_image) +=
          static_cast<float>(images.pixels[k]) / (4 * 255);
    }
    images.labels.resize(training_count);
  }
};

using Network = std::function<Node&(Tape&, Node& images)>;

Task make_classifier(std::shared_ptr<const Fashion> data, const Layout& layout, Network network,
                     mnist::Partition partition) {
  const auto compute_loss = [data, network](Tape& tape, const Examples& examples) {
    Node& logits = network(tape, tape.add_input(data->features(Eigen::all, examples)));
    return tape.finish(logits, [&](const auto& outputs, int column) {
      return apply_cross_entropy(outputs, data->labels[examples[column]]);
    });
  };
  return {layout.get_start(), layout.get_blocks(), compute_loss, std::move(partition),
          make_range(Fashion::training_count, static_cast<int>(data->features.cols()))};
}

// Two pre-activation residual blocks.
Network make_residual_network(Layout& layout, bool uses_batch_norm) {
  struct ResidualBlock {
    Layer normalization, first, second;
  };
  const Layer stem = layout.add_dense(feature_count, hidden_width);
  std::vector<ResidualBlock> blocks(2);
  for (ResidualBlock& block : blocks) {
    block = {layout.add_normalization(hidden_width), layout.add_dense(hidden_width, hidden_width),
             layout.add_dense(hidden_width, hidden_width)};
  }
  const Layer last_normalization = layout.add_normalization(hidden_width);
  const Layer head = layout.add_dense(hidden_width, mnist::class_count);
  return [=](Tape& tape, Node& images) -> Node& {
    const auto normalize = [&](const Layer& layer, Node& input) -> Node& {
      return tape.apply_relu(uses_batch_norm ? tape.apply_batch_norm(layer, input)
                                             : tape.apply_group_norm(layer, input, 8));
    };
    Node* state = &tape.apply_dense(stem, images);
    for (const auto& [normalization, first, second] : blocks) {
      Node& hidden = tape.apply_relu(tape.apply_dense(first, normalize(normalization, *state)));
      state = &tape.add(*state, tape.apply_dense(second, hidden));
    }
    return tape.apply_dense(head, normalize(last_normalization, *state));
  };
}

// A network with two hidden layers.
Network make_perceptron(Layout& layout, int second_width, int output_count) {
  const Layer first = layout.add_dense(feature_count, hidden_width);
  const Layer second = layout.add_dense(hidden_width, second_width);
  const Layer head = layout.add_dense(second_width, output_count);
  return [=](Tape& tape, Node& images) -> Node& {
    Node& hidden = tape.apply_relu(tape.apply_dense(first, images));
    return tape.apply_dense(head, tape.apply_tanh(tape.apply_dense(second, hidden)));
  };
}

// Trains the task's start with Adam on `examples`, at a rate that falls linearly to 0.
void pretrain(Task& task, const Examples& examples, std::uint64_t key) {
  constexpr int step_count = 2000;
  constexpr double initial_rate = 0.005;
  daho::Adam<float> adam(task.start.size());
  daho::Random random(key);
  Examples batch(32);
  for (int step = 0; step < step_count; ++step) {
    for (int& example : batch) example = examples[random.below(examples.size())];
    Eigen::VectorXf gradient = Eigen::VectorXf::Zero(task.start.size());
    Tape tape(task.start, &gradient);
    task.compute_loss(tape, batch);
    adam.step(task.start, gradient, initial_rate * (step_count - step) / step_count, task.start);
  }
}

}  // namespace

Task make_group_norm_task(const TaskInputs& inputs) {
  const auto data = std::make_shared<Fashion>(inputs.fashion_directory);
  Layout layout(inputs.seed);
  const Network network = make_residual_network(layout, false);
  return make_classifier(
      data, layout, network,
      mnist::partition_by_dirichlet(data->images, inputs.robot_count, 0.1, inputs.seed));
}

Task make_batch_norm_task(const TaskInputs& inputs) {
  const auto data = std::make_shared<Fashion>(inputs.fashion_directory);
  Layout layout(inputs.seed);
  const Network network = make_residual_network(layout, true);
  return make_classifier(data, layout, network,
                         mnist::partition_evenly(data->images, inputs.robot_count, inputs.seed));
}

Task make_fine_tuning_task(const TaskInputs& inputs) {
  const auto data = std::make_shared<Fashion>(inputs.fashion_directory);
  Layout layout(inputs.seed);
  const Network network = make_perceptron(layout, hidden_width, mnist::class_count);
  Task task = make_classifier(
      data, layout, network,
      mnist::partition_by_dirichlet(data->images, inputs.robot_count, 0.3, inputs.seed));
  pretrain(task, make_range(0, Fashion::training_count / 4), inputs.seed);
  return task;
}

Task make_autoencoder_task(const TaskInputs& inputs) {
  const auto data = std::make_shared<Fashion>(inputs.fashion_directory);
  Layout layout(inputs.seed);
  const Network network = make_perceptron(layout, 16, feature_count);
  Task task =
      make_classifier(data, layout, network,
                      mnist::partition_by_label(data->images, inputs.robot_count, inputs.seed));
  task.compute_loss = [data, network](Tape& tape, const Examples& examples) {
    Node& images = tape.add_input(data->features(Eigen::all, examples));
    return tape.finish(network(tape, images), [&](const auto& outputs, int column) {
      return apply_squared_error(outputs, images.value.col(column));
    });
  };
  return task;
}

}  // namespace suite
