#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <type_traits>
#include <unsupported/Eigen/AutoDiff>
#include <utility>

namespace daho {

/// Forward-mode automatic differentiation of `f`, a function object that is a template on its
/// scalar: `template <class T> T operator()(const Eigen::VectorX<T>& x)`.
///
/// `f` may take a batch as a second argument, and its `sample`, `weight`, `begin_round` and `visit`
/// are kept, also through `std::ref` and `std::cref`. A gradient costs one call of `f` for every
/// 8 parameters.
template <class F>
class AutoDiff : public F {
  template <class Self>
  using Function = std::conditional_t<std::is_const_v<std::remove_reference_t<Self>>, const F, F>;

  // Derivatives for each call of `f`. A fixed size keeps each operation off the heap.
  static constexpr int max_chunk_size = 8;

  template <class V>
  static constexpr int chunk_size =
      V::RowsAtCompileTime == Eigen::Dynamic ? max_chunk_size
                                             : std::min<int>(V::RowsAtCompileTime, max_chunk_size);

  template <class V>
  using Dual = Eigen::AutoDiffScalar<Eigen::Matrix<typename V::Scalar, chunk_size<V>, 1>>;

  template <class V>
  using Duals = Eigen::Matrix<Dual<V>, V::RowsAtCompileTime, 1>;

 public:
  /// Stores `f`.
  explicit AutoDiff(F f) : F(std::move(f)) {}

  /// Returns `f(x, batch...)`, and writes its `gradient`.
  template <class Self, class V, class... Batch>
    requires std::invocable<Function<Self>&, const Duals<V>&, const Batch&...>
  typename V::Scalar operator()(this Self&& self, const V& x, V& gradient, const Batch&... batch) {
    static_assert(
        std::same_as<std::invoke_result_t<Function<Self>&, const Duals<V>&, const Batch&...>,
                     Dual<V>>,
        "daho::AutoDiff: declare the return type as the scalar of x. With `auto`, Eigen "
        "returns an expression that refers to destroyed variables.");
    Duals<V> duals = x.template cast<Dual<V>>();
    typename V::Scalar value = 0;
    for (Eigen::Index first = 0; first < x.size(); first += chunk_size<V>) {
      const auto count = std::min<Eigen::Index>(chunk_size<V>, x.size() - first);
      for (Eigen::Index i = 0; i < count; ++i) duals[first + i].derivatives()[i] = 1;
      const Dual<V> result = static_cast<Function<Self>&>(self)(std::as_const(duals), batch...);
      value = result.value();
      for (Eigen::Index i = 0; i < count; ++i) {
        gradient[first + i] = result.derivatives()[i];
        duals[first + i].derivatives()[i] = 0;
      }
    }
    return value;
  }
};

}  // namespace daho
