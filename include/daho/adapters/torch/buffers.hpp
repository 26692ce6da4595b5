#pragma once

#include "daho/adapters/torch/tensor.hpp"
// The standard library.
#include <cstdint>
#include <string>
#include <vector>

#include "daho/core/archive.hpp"
#include "daho/detail/error.hpp"

namespace daho::detail {

// Visits the shape of a real tensor, and its elements as `T`. Returns the stored tensor.
template <class T>
torch::Tensor visit_elements(Archive& archive, const torch::Tensor& tensor) {
  torch::Tensor converted = tensor.to(torch::kCPU, c10::CppTypeToScalarType<T>::value).contiguous();
  std::vector<std::int64_t> shape = converted.sizes().vec();
  std::vector<T> values(converted.data_ptr<T>(), converted.data_ptr<T>() + converted.numel());
  archive(shape, values);
  if (!archive.reading() || !archive.expect(c10::multiply_integers(shape) == std::ssize(values))) {
    return converted;
  }
  return torch::tensor(values, torch::dtype<T>()).reshape(shape);
}

// Visits a strided tensor in a type that represents all its values. Returns the stored tensor.
inline torch::Tensor visit_strided_tensor(Archive& archive, const torch::Tensor& tensor) {
  if (tensor.is_complex()) {
    return torch::view_as_complex(
        visit_elements<double>(archive, get_real_view(tensor.resolve_conj())));
  }
  return tensor.is_floating_point() ? visit_elements<double>(archive, tensor)
                                    : visit_elements<std::int64_t>(archive, tensor);
}

inline void visit_buffer(Archive& archive, const std::string& name, const torch::Tensor& buffer) {
  if (buffer.is_sparse()) {
    bool is_coalesced = buffer.is_coalesced();
    archive(is_coalesced);
    const torch::Tensor indices = visit_strided_tensor(archive, buffer._indices());
    const torch::Tensor values = visit_strided_tensor(archive, buffer._values());
    if (!archive.reading()) return;
    const torch::Tensor stored = torch::sparse_coo_tensor(indices, values, buffer.sizes());
    buffer.copy_(stored.to(buffer.device(), buffer.scalar_type()));
    buffer._coalesced_(is_coalesced);
    return;
  }
  require(buffer.layout() == torch::kStrided, make_string("the layout of buffer ", name),
          buffer.layout(), "Strided or Sparse (COO) for a checkpoint");
  require(!buffer.is_quantized(), make_string("buffer ", name), "quantized",
          "dequantized for a checkpoint");
  const torch::Tensor stored = visit_strided_tensor(archive, buffer);
  if (!archive.reading()) return;
  require(stored.sizes() == buffer.sizes(), make_string("the stored shape of buffer ", name),
          stored.sizes(), make_string(buffer.sizes(), ", its shape in the module"));
  copy_tensor(stored, buffer);
}

// Version 1 stored the real parts of all buffers as one vector of doubles.
inline void read_version_1_buffers(Archive& archive, const torch::nn::Module& module) {
  Vector<double> values;
  archive(values);
  std::int64_t element_count = 0;
  for (const torch::Tensor& buffer : module.buffers()) element_count += buffer.numel();
  if (!archive.expect(values.size() == element_count)) return;
  double* next = values.data();
  for (const torch::Tensor& buffer : module.buffers()) {
    copy_tensor(torch::from_blob(next, buffer.sizes(), torch::kDouble),
                buffer.is_complex() ? torch::real(buffer) : buffer);
    next += buffer.numel();
  }
}

// Saves or restores the buffers of `module`.
inline void visit_buffers(Archive& archive, const torch::nn::Module& module) {
  const torch::NoGradGuard no_grad;
  if (archive.version() == 1) return read_version_1_buffers(archive, module);
  for (const auto& item : module.named_buffers()) visit_buffer(archive, item.key(), item.value());
}

}  // namespace daho::detail
