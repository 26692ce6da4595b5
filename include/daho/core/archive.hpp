#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "daho/core/vector.hpp"

namespace daho {

/// An encoded message or state.
using Bytes = std::vector<std::byte>;

/// Counts, writes or reads the fields that a type lists in `void visit(auto& v) { v(a, b); }`.
///
/// A field is a number, an enum, an Eigen matrix, a `std::array`, `vector`, `string` or `optional`,
/// or a type with `visit`. Numbers are little-endian, and a run-time length is 32 bits. A `visit`
/// may branch on a field that it has already listed.
class Archive {
 public:
  /// The version of the checkpoint format that this release writes.
  static constexpr std::uint32_t current_version = 2;

  /// An archive that only counts bytes.
  Archive() = default;

  /// An archive that appends to `out`.
  static Archive writer(Bytes& out) {
    Archive archive;
    archive.out_ = &out;
    return archive;
  }

  /// An archive that reads `in`, which is in this `version` of the checkpoint format.
  static Archive reader(std::span<const std::byte> in, std::uint32_t version = current_version) {
    Archive archive;
    archive.version_ = version;
    archive.is_reading_ = true;
    archive.in_ = in;
    return archive;
  }

  /// Reads the message `in`. Numbers must be finite, and Eigen vectors must have `dimension` rows.
  static Archive message_reader(std::span<const std::byte> in, Eigen::Index dimension) {
    Archive archive = reader(in);
    archive.expected_rows_ = dimension;
    archive.requires_finite_ = true;
    return archive;
  }

  /// Counts, writes or reads `fields`, in order.
  template <class... Fields>
  void operator()(Fields&... fields) {
    (visit_field(fields), ...);
  }

  /// Lists `fields`, in which every Eigen vector must have one row for each parameter.
  template <class... Fields>
  void sized(Fields&... fields) {
    const Eigen::Index outer_rows =
        std::exchange(expected_rows_, parameter_count_ < 0 ? expected_rows_ : parameter_count_);
    (visit_field(fields), ...);
    expected_rows_ = outer_rows;
  }

  /// Sets the number of parameters that `sized` checks for.
  void set_parameters(Eigen::Index count) { parameter_count_ = count; }

  /// Sets the `version` of the method's state that follows; see `has_state_version`.
  void set_state_version(std::uint32_t version) { state_version_ = version; }

  /// Reads `value` from all of `bytes`, with this reader's versions. Returns whether all is valid.
  bool read_nested(std::span<const std::byte> bytes, auto& value) {
    Archive nested = *this;
    nested.in_ = bytes;
    nested.size_ = 0;
    nested(value);
    return expect(nested.complete());
  }

  /// Counts or writes a const `vector`.
  template <class Scalar>
  void put_vector(const Vector<Scalar>& vector) {
    const std::size_t count = visit_length(static_cast<std::size_t>(vector.size()), sizeof(Scalar));
    if (out_ != nullptr) write_numbers(vector.data(), count, sizeof(Scalar));
    size_ += count * sizeof(Scalar);
  }

  /// Consumes and returns the next `count` bytes. A shorter input is invalid, and gives none.
  std::span<const std::byte> take(std::uint64_t count) {
    if (!expect(count <= in_.size() - size_)) return {};
    size_ += count;
    return in_.subspan(size_ - count, count);
  }

  /// Marks the input as invalid unless `condition` is true. Returns whether it is valid so far.
  bool expect(bool condition) { return is_valid_ = is_valid_ && (condition || !is_reading_); }

  /// Whether this archive reads, as opposed to counting or writing.
  [[nodiscard]] bool reading() const { return is_reading_; }
  /// The checkpoint version of the fields. It is below `current_version` only in a migration.
  [[nodiscard]] std::uint32_t version() const { return version_; }
  /// False only while reading a method's state whose `state_version` was below `version`.
  [[nodiscard]] bool has_state_version(std::uint32_t version) const {
    return state_version_ >= version;
  }
  /// The bytes counted, written or read so far.
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Whether the input is valid so far, and some of it remains.
  [[nodiscard]] bool more() const { return is_valid_ && size_ < in_.size(); }
  /// Whether the input is valid, and all of it has been read.
  [[nodiscard]] bool complete() const { return is_valid_ && size_ == in_.size(); }

 private:
  template <class T>
  void visit_field(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      std::uint8_t byte = value ? 1 : 0;
      visit_numbers(&byte, 1);
      if (is_reading_ && expect(byte < 2)) value = byte == 1;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      visit_numbers(&value, 1);
    } else if constexpr (std::is_base_of_v<Eigen::PlainObjectBase<T>, T>) {
      visit_matrix(value);
    } else {
      value.visit(*this);
    }
  }

  template <class T, std::size_t Size>
  void visit_field(std::array<T, Size>& values) {
    for (T& value : values) visit_field(value);
  }

  template <class T>
  void visit_field(std::vector<T>& values) {
    if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      visit_sequence(values);
    } else {
      values.resize(visit_length(values.size(), 1));
      for (T& value : values) visit_field(value);
    }
  }

  void visit_field(std::string& characters) { visit_sequence(characters); }

  template <class T>
  void visit_field(std::optional<T>& value) {
    bool has_value = value.has_value();
    visit_field(has_value);
    if (!has_value) return value.reset();
    visit_field(value ? *value : value.emplace());
  }

  template <class Sequence>
  void visit_sequence(Sequence& values) {
    values.resize(visit_length(values.size(), sizeof(values[0])));
    visit_numbers(values.data(), values.size());
  }

  template <class Matrix>
  void visit_matrix(Matrix& m) {
    constexpr std::size_t width = sizeof(typename Matrix::Scalar);
    auto rows = static_cast<std::size_t>(m.rows());
    auto columns = static_cast<std::size_t>(m.cols());
    if constexpr (Matrix::RowsAtCompileTime == Eigen::Dynamic) {
      // A matrix with no columns takes no bytes, however many rows it has.
      rows = visit_length(rows, Matrix::ColsAtCompileTime == Eigen::Dynamic ? 0 : width);
    }
    if constexpr (Matrix::ColsAtCompileTime == Eigen::Dynamic) {
      columns = visit_length(columns, width * rows);
    } else if constexpr (Matrix::SizeAtCompileTime == Eigen::Dynamic) {
      expect(expected_rows_ < 0 || static_cast<Eigen::Index>(rows) == expected_rows_);
    }
    if (!is_valid_) return;
    if (is_reading_) m.resize(static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns));
    visit_numbers(m.data(), rows * columns);
  }

  // A stored length is valid only if the remaining input can hold that many elements.
  std::size_t visit_length(std::size_t current_length, std::size_t width) {
    auto count = static_cast<std::uint32_t>(current_length);
    visit_numbers(&count, 1);
    if (!is_reading_) return current_length;
    return expect(width == 0 || count <= (in_.size() - size_) / width) ? count : current_length;
  }

  template <class T>
  void visit_numbers(T* values, std::size_t count) {
    if (is_reading_) return read_numbers(values, count);
    if (out_ != nullptr) write_numbers(values, count, sizeof(T));
    size_ += count * sizeof(T);
  }

  // Writing and reading are not inlined, so that a `visit` is fast to compile and to count.
  [[gnu::noinline]] void write_numbers(const void* values, std::size_t count, std::size_t width) {
    const auto* first = static_cast<const std::byte*>(values);
    out_->insert(out_->end(), first, first + count * width);
    convert_byte_order(std::span(*out_).last(count * width), width);
  }

  template <class T>
  [[gnu::noinline]] void read_numbers(T* values, std::size_t count) {
    const std::span<const std::byte> bytes = take(count * sizeof(T));
    if (bytes.empty()) return;
    std::memcpy(values, bytes.data(), bytes.size());
    convert_byte_order(std::as_writable_bytes(std::span(values, count)), sizeof(T));
    if constexpr (std::is_floating_point_v<T>) {
      expect(!requires_finite_ ||
             detail::all_finite(Vector<T>::Map(values, static_cast<Eigen::Index>(count))));
    }
  }

  // Converts between native and little-endian byte order, in either direction.
  static void convert_byte_order(std::span<std::byte> bytes, std::size_t width) {
    if (std::endian::native == std::endian::little) return;
    for (std::size_t offset = 0; offset < bytes.size(); offset += width) {
      std::reverse(bytes.data() + offset, bytes.data() + offset + width);
    }
  }

  Bytes* out_ = nullptr;
  std::span<const std::byte> in_;
  std::size_t size_ = 0;
  std::uint32_t version_ = current_version;
  std::uint32_t state_version_ = std::numeric_limits<std::uint32_t>::max();
  Eigen::Index parameter_count_ = -1;
  Eigen::Index expected_rows_ = -1;  // Negative if any number is allowed.
  bool requires_finite_ = false;
  bool is_reading_ = false;
  bool is_valid_ = true;
};

/// The size in bytes of the encoding of `fields`.
template <class... Fields>
std::size_t encoded_size(Fields&... fields) {
  Archive counter;
  counter(fields...);
  return counter.size();
}

/// The encoding of `fields`.
template <class... Fields>
Bytes encode(Fields... fields) {
  Bytes bytes;
  Archive::writer(bytes)(fields...);
  return bytes;
}

}  // namespace daho
