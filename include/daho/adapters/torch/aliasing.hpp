#pragma once

#include "daho/adapters/torch/tensor.hpp"
// The standard library.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "daho/detail/error.hpp"

namespace daho::detail {

// Numbers the memory locations of real, strided tensors, so that elements have equal numbers
// exactly if they have the same address. Transposed, sliced and expanded views are all covered.
class MemoryMap {
 public:
  explicit MemoryMap(const Tensors& tensors) : tensors_(tensors), offsets_(tensors.size()) {
    std::vector<AddressRange> ranges;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].numel() == 0) continue;
      ranges.push_back(get_address_range(i));
      may_alias_ = may_alias_ || !tensors[i].is_non_overlapping_and_dense();
    }
    std::ranges::sort(ranges, {}, [](const AddressRange& range) {
      return std::tuple(range.device.type(), range.device.index(), range.begin);
    });
    for (auto first = ranges.begin(); first != ranges.end();) {
      first = add_overlapping_ranges(first, ranges.end());
    }
  }

  // False guarantees that all elements have different addresses.
  [[nodiscard]] bool may_alias() const { return may_alias_; }

  [[nodiscard]] std::int64_t get_location_count() const { return location_count_; }

  // The location of each element of tensors[index], in row-major order.
  [[nodiscard]] std::vector<std::int64_t> get_locations(std::size_t index) const {
    const torch::Tensor& tensor = tensors_[index];
    std::vector<std::int64_t> locations{offsets_[index]};
    for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) {
      const std::int64_t size = tensor.size(dim);
      const std::int64_t stride = tensor.stride(dim);
      std::vector<std::int64_t> extended;
      for (const std::int64_t location : locations) {
        for (std::int64_t i = 0; i < size; ++i) extended.push_back(location + i * stride);
      }
      locations.swap(extended);
    }
    return locations;
  }

 private:
  struct AddressRange {
    std::size_t index;
    torch::Device device;
    std::intptr_t begin;
    std::intptr_t end;
  };
  using Iterator = std::vector<AddressRange>::iterator;

  // LibTorch's strides are never negative, so the first element has the lowest address.
  [[nodiscard]] AddressRange get_address_range(std::size_t index) const {
    const torch::Tensor& tensor = tensors_[index];
    std::int64_t extent = 1;
    for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) {
      extent += (tensor.size(dim) - 1) * tensor.stride(dim);
    }
    const auto begin = reinterpret_cast<std::intptr_t>(tensor.data_ptr());
    return {index, tensor.device(), begin, begin + extent * tensor.element_size()};
  }

  // Numbers the union of `first` and the ranges that overlap it. Returns the next range.
  Iterator add_overlapping_ranges(Iterator first, Iterator last) {
    const torch::Tensor& reference = tensors_[first->index];
    std::intptr_t end = first->end;
    auto range = first;
    for (; range != last && range->device == first->device && range->begin < end; ++range) {
      const auto dtype = tensors_[range->index].scalar_type();
      require(
          dtype == reference.scalar_type(), "the dtype of a parameter", dtype,
          make_string(reference.scalar_type(), ", that of the parameter whose memory it shares"));
      offsets_[range->index] =
          location_count_ + (range->begin - first->begin) / reference.element_size();
      end = std::max(end, range->end);
      may_alias_ = may_alias_ || range != first;
    }
    location_count_ += (end - first->begin) / reference.element_size();
    return range;
  }

  Tensors tensors_;
  std::vector<std::int64_t> offsets_;  // The location of each tensor's first element.
  std::int64_t location_count_ = 0;
  bool may_alias_ = false;
};

}  // namespace daho::detail
