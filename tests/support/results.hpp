#pragma once

namespace support {

/// Whether two results are bit-identical.
template <class Result>
bool are_identical(const Result& a, const Result& b) {
  return a.parameters == b.parameters && a.mean == b.mean && a.report() == b.report();
}

}  // namespace support
