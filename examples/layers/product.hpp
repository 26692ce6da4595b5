#pragma once

#include <array>
#include <cstddef>

#include "layers/simd.hpp"

namespace layers {

/// The matrix product `left * right`, whose rows are summed in registers. The left factor is read
/// one float at a time, so it may be row-major or column-major; the right one is a tile.
struct MatrixProduct {
  const float* left;
  std::ptrdiff_t row_stride;    ///< of `left`
  std::ptrdiff_t depth_stride;  ///< of `left`
  const float* right;
  int row_count;
  int depth;
  int column_count;  ///< at most `tile_size`; rounded up to a multiple of `lane_count`

  /// Calls `epilogue(row, column, value)` once for each register of the result.
  template <class Epilogue>
  void for_each_register(Epilogue epilogue) const {
    int column = 0;
    for (; column + (kernel_width - 1) * lane_count < column_count;
         column += kernel_width * lane_count) {
      multiply_strip<kernel_height, kernel_width>(0, column, epilogue);
    }
    for (; column < column_count; column += lane_count) {
      multiply_strip<narrow_kernel_height, 1>(0, column, epilogue);
    }
  }

 private:
  // `kernel_height` rows of this many registers, and their factors, fill 32 or 16 registers.
  static constexpr int kernel_width = lane_count == 16 ? 4 : 2;
  static constexpr int kernel_height = 6;
  // Rows of the kernel for the remaining columns, which is one register wide.
  static constexpr int narrow_kernel_height = 8;

  template <int RowCount, int Registers, class Epilogue>
  void multiply_strip(int row, int column, Epilogue epilogue) const {
    for (; row + RowCount <= row_count; row += RowCount) {
      multiply_block<RowCount, Registers>(row, column, epilogue);
    }
    if constexpr (RowCount > 1) {
      multiply_strip<(RowCount > 4 ? 4 : RowCount / 2), Registers>(row, column, epilogue);
    }
  }

  template <int RowCount, int Registers, class Epilogue>
  void multiply_block(int row, int column, Epilogue epilogue) const {
    std::array<std::array<SimdFloat, Registers>, RowCount> sums{};
    for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 8
      for (int r = 0; r < RowCount; ++r) {
        const float factor = left[(row + r) * row_stride + k * depth_stride];
#pragma GCC unroll 4
        for (std::ptrdiff_t p = 0; p < Registers; ++p) {
          sums[r][p] += factor * load(right + k * tile_size + column + p * lane_count);
        }
      }
    }
#pragma GCC unroll 8
    for (int r = 0; r < RowCount; ++r) {
#pragma GCC unroll 4
      for (int p = 0; p < Registers; ++p) epilogue(row + r, column + p * lane_count, sums[r][p]);
    }
  }
};

}  // namespace layers
