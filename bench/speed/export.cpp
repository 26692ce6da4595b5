// Exports the problems and the reference gradients for the peers, as JSON.
#include <format>
#include <fstream>
#include <numeric>
#include <sstream>

#include "mapping/network.hpp"
#include "mnist/network.hpp"
#include "speed.hpp"
#include "support/problems.hpp"

namespace speed {
namespace {

// A matrix as a list of its rows.
template <class Derived>
std::string format_matrix(const Eigen::MatrixBase<Derived>& matrix) {
  const Eigen::IOFormat format(std::numeric_limits<double>::max_digits10, Eigen::DontAlignCols, ",",
                               ",", "[", "]", "[", "]");
  std::ostringstream out;
  out << Eigen::MatrixXd(matrix.template cast<double>()).format(format);
  return out.str();
}

std::string format_network_case(const Eigen::VectorXf& x, const Eigen::MatrixXf& inputs,
                                const Eigen::VectorXf& labels, const Eigen::VectorXf& gradient) {
  return std::format(R"({{"x":{},"inputs":{},"labels":{},"gradient":{}}})", format_matrix(x),
                     format_matrix(inputs), format_matrix(labels), format_matrix(gradient));
}

std::string format_digits_case() {
  constexpr int image_count = digits_batch_size;
  const mnist::Images images = make_random_images(image_count);
  std::vector<int> image_indices(image_count);
  std::ranges::iota(image_indices, 0);
  mnist::Batch batch;
  batch.assign(images, image_indices);
  const Eigen::VectorXf x = mnist::make_initial_parameters(1);
  Eigen::VectorXf gradient(x.size());
  mnist::compute_cross_entropy(x, gradient, batch);
  using Bytes = Eigen::Matrix<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Eigen::ArrayXXf pixels =
      Bytes::Map(images.pixels.data(), image_count, mnist::pixels_per_image).cast<float>();
  return format_network_case(x, (pixels - images.mean) / images.deviation,
                             Bytes::Map(images.labels.data(), image_count, 1).cast<float>(),
                             gradient);
}

std::string format_mapping_case() {
  const auto [points, labels] = make_random_points(mapping_batch_size);
  const Eigen::VectorXf x = mapping::make_initial_parameters(1);
  Eigen::VectorXf gradient(x.size());
  mapping::compute_cross_entropy(x, gradient, points, labels);
  return format_network_case(x, points, labels, gradient);
}

// A logistic cost as its data. The others are quadratic: gradient differences give their Hessian.
std::string format_cost(const support::Problem::Cost& cost, int dimension) {
  const auto* model = cost.target<support::LinearModel>();
  if (model != nullptr && model->loss == support::softplus_loss) {
    return std::format(R"({{"rows":{},"weight":{:g},"ridge":{:g}}})", format_matrix(model->a),
                       model->weight, model->ridge);
  }
  Eigen::VectorXd linear_term(dimension);
  Eigen::VectorXd gradient(dimension);
  Eigen::MatrixXd hessian(dimension, dimension);
  cost(Eigen::VectorXd::Zero(dimension), linear_term);
  for (int k = 0; k < dimension; ++k) {
    cost(Eigen::VectorXd::Unit(dimension, k), gradient);
    hessian.col(k) = gradient - linear_term;
  }
  return std::format(R"({{"hessian":{},"slope":{}}})", format_matrix(hessian),
                     format_matrix(linear_term));
}

}  // namespace

void write_problems(const std::filesystem::path& path) {
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(path);
  out << R"({"digits":)" << format_digits_case() << R"(,"mapping":)" << format_mapping_case()
      << R"(,"convex":{)";
  const char* separator = "";
  for (const support::Problem& problem : support::make_standard_problems(convex_robot_count)) {
    if (problem.name == "range") continue;  // not convex
    out << std::exchange(separator, ",") << '"' << problem.name << R"(":{"optimum":)"
        << format_matrix(problem.compute_optimum()) << R"(,"costs":[)";
    for (int robot = 0; robot < convex_robot_count; ++robot) {
      out << (robot > 0 ? "," : "") << format_cost(problem(robot), problem.dimension);
    }
    out << "]}";
  }
  out << "}}\n";
}

}  // namespace speed
