#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "suite/task.hpp"

namespace suite {
namespace {

constexpr int training_count = 96'000;
constexpr int scored_count = 4000;

// Points of the unit square, labelled by whether they are in one of some random walls. The training
// points are sorted into vertical strips, so each robot maps its own.
struct OccupancySamples {
  Eigen::Matrix2Xf points{2, training_count + scored_count};
  std::vector<int> labels;

  explicit OccupancySamples(std::uint64_t key) {
    constexpr int wall_count = 40;
    daho::Random random(key);
    std::vector<std::pair<Eigen::Array2d, Eigen::Array2d>> walls(wall_count);
    for (auto& [center, half_size] : walls) {
      center = {random.uniform(), random.uniform()};
      half_size = {random.uniform(0.05, 0.2), random.uniform(0.01, 0.02)};
      if (random.below(2) == 0) half_size.reverseInPlace();
    }
    for (int k = 0; k < points.cols(); ++k) {
      const Eigen::Array2d point{
          k < training_count ? (k + random.uniform()) / training_count : random.uniform(),
          random.uniform()};
      points.col(k) = point.cast<float>();
      labels.push_back(std::ranges::any_of(walls, [&](const auto& wall) {
        return ((point - wall.first).abs() < wall.second).all();
      }));
    }
  }
};

// Ratings of items by users, from a random model of low rank. Training ratings are sorted by user.
struct Ratings {
  static constexpr int user_count = 600;
  static constexpr int item_count = 400;

  std::vector<std::array<int, 2>> pairs;  // Columns of one table: the users, and then the items.
  std::vector<float> values;

  explicit Ratings(std::uint64_t key) {
    constexpr int rank = 4;
    constexpr double noise = 0.3;
    daho::Random random(key);
    const Eigen::MatrixXd factors = Eigen::MatrixXd::NullaryExpr(rank, user_count + item_count,
                                                                 [&] { return random.normal(); });
    for (int k = 0; k < training_count + scored_count; ++k) {
      const int user =
          k < training_count ? k * user_count / training_count : random.below(user_count);
      const int item = user_count + static_cast<int>(item_count * std::pow(random.uniform(), 2));
      pairs.push_back({user, item});
      const double affinity = factors.col(user).dot(factors.col(item)) / std::sqrt(rank);
      values.push_back(static_cast<float>(3 + affinity + noise * random.normal()));
    }
  }
};

Task make_sparse_task(const Layout& layout, int robot_count,
                      std::function<double(Tape&, const Examples&)> compute_loss) {
  return {layout.get_start(), layout.get_blocks(), std::move(compute_loss),
          split_range(training_count, robot_count),
          make_range(training_count, training_count + scored_count)};
}

}  // namespace

// Grids of four resolutions with bilinear interpolation, as in Instant NGP (Müller et al., 2022).
Task make_feature_grid_task(const TaskInputs& inputs) {
  static constexpr std::array sides{8, 16, 32, 64};
  constexpr int level_width = 2;
  constexpr int input_count = level_width * sides.size();
  const auto samples = std::make_shared<OccupancySamples>(daho::hash_combine(inputs.seed));
  Layout layout(inputs.seed);
  int vertex_count = 0;
  for (const int side : sides) vertex_count += (side + 1) * (side + 1);
  const Block grids = layout.add_block(level_width, vertex_count, 1e-4);
  const Layer hidden = layout.add_dense(input_count, 32);
  const Layer head = layout.add_dense(32, 1);
  return make_sparse_task(layout, inputs.robot_count, [=](Tape& tape, const Examples& examples) {
    const auto column_count = static_cast<int>(examples.size());
    std::vector<Lookup> lookups;
    for (int first_vertex = 0, first_row = 0; const int side : sides) {
      for (int column = 0; column < column_count; ++column) {
        const Eigen::Array2f point = side * samples->points.col(examples[column]);
        const Eigen::Array2i cell = point.cast<int>().min(side - 1);
        for (int corner = 0; corner < 4; ++corner) {
          const Eigen::Array2i vertex = cell + Eigen::Array2i(corner % 2, corner / 2);
          const float weight = (1 - (point - vertex.cast<float>()).abs()).prod();
          lookups.push_back(
              {first_vertex + vertex.y() * (side + 1) + vertex.x(), column, weight, first_row});
        }
      }
      first_vertex += (side + 1) * (side + 1);
      first_row += level_width;
    }
    Node& features = tape.look_up(grids, std::move(lookups), input_count, column_count);
    Node& logits = tape.apply_dense(head, tape.apply_relu(tape.apply_dense(hidden, features)));
    return tape.finish(logits, [&](const auto& logit, int column) {
      return apply_logistic_loss(logit, samples->labels[examples[column]]);
    });
  });
}

// Matrix factorization. Each user's ratings are on one robot.
Task make_embedding_task(const TaskInputs& inputs) {
  constexpr int width = 6;
  const auto ratings = std::make_shared<Ratings>(daho::hash_combine(inputs.seed));
  Layout layout(inputs.seed);
  const Block table = layout.add_block(width, Ratings::user_count + Ratings::item_count, 0.1);
  return make_sparse_task(layout, inputs.robot_count, [=](Tape& tape, const Examples& examples) {
    const auto column_count = static_cast<int>(examples.size());
    std::vector<Lookup> lookups;
    for (int column = 0; column < column_count; ++column) {
      const auto [user, item] = ratings->pairs[examples[column]];
      lookups.append_range(std::array{Lookup{user, column}, Lookup{item, column, 1, width}});
    }
    Node& factors = tape.look_up(table, std::move(lookups), 2 * width, column_count);
    return tape.finish(factors, [&](Eigen::Ref<Eigen::VectorXf> pair, int column) {
      const float error =
          pair.head(width).dot(pair.tail(width)) - ratings->values[examples[column]];
      pair.head(width).swap(pair.tail(width));
      pair *= error;
      return error * error / 2;
    });
  });
}

}  // namespace suite
