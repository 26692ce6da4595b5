#pragma once

// For one translation unit of a program that is compiled with EIGEN_RUNTIME_NO_MALLOC.

#include <Eigen/Core>
#include <atomic>
#include <cstdlib>
#include <new>

namespace support {

inline std::atomic<long> allocation_count = 0;

/// Returns the number of calls to `new` in `function`. Eigen calls `malloc` instead, which fails an
/// assertion here.
template <class Function>
long count_allocations(const Function& function) {
  const long initial_count = allocation_count;
  Eigen::internal::set_is_malloc_allowed(false);
  function();
  Eigen::internal::set_is_malloc_allowed(true);
  return allocation_count - initial_count;
}

}  // namespace support

[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++support::allocation_count;
  return std::malloc(size + (size == 0 ? 1 : 0));
}

[[gnu::noinline]] void* operator new(std::size_t size) {
  void* memory = operator new(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
