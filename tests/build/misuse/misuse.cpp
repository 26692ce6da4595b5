// Each macro selects one misuse, which must not compile.

#include <daho/daho.hpp>

using Vector = Eigen::VectorXd;

#if defined(NO_GRADIENT)
const auto cost = [](const Vector& x) { return x.squaredNorm(); };
#elif defined(CONST_REFERENCE) || defined(CONST_REFERENCE_WRAPPER)
const struct WeightedCost {
  double operator()(const Vector& x, Vector& gradient) const { return x.dot(gradient = x) / 2; }
  double weight() { return 2; }
} cost;
#elif defined(GRADIENT_BY_VALUE) || defined(WRAPPED_GRADIENT_BY_VALUE)
const auto cost = [](const Vector& x, Vector gradient) { return x.dot(gradient = x) / 2; };
#else
const auto cost = [](const Vector& x, Vector& gradient) { return x.dot(gradient = x) / 2; };
#endif

#if defined(ONE_WAY_LINKS)
const auto graph = daho::Digraph::ring(3);
#else
const auto graph = daho::Graph::ring(3);
#endif

#if defined(NO_COST_OF)
const auto cost_of = cost;
#elif defined(CONST_REFERENCE)
const auto cost_of = [](int /*robot*/) -> auto& { return cost; };
#elif defined(CONST_REFERENCE_WRAPPER) || defined(WRAPPED_GRADIENT_BY_VALUE)
const auto cost_of = [](int /*robot*/) { return std::cref(cost); };
#else
const auto cost_of = [](int /*robot*/) { return cost; };
#endif

int main() { daho::solve(graph, cost_of, Vector::Ones(2)); }
