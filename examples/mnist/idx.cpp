#include "mnist/idx.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <format>
#include <memory>
#include <stdexcept>
#include <utility>

namespace mnist {
namespace {

using Bytes = std::vector<std::uint8_t>;

// One IDX file of unsigned bytes. zlib reads uncompressed files too.
class IdxFile {
 public:
  IdxFile(const std::filesystem::path& directory, const std::string& stem, int dimension_count,
          std::string remedy)
      : remedy_(std::move(remedy)) {
    open(directory, stem, std::format("idx{}-ubyte", dimension_count));
    constexpr std::uint8_t unsigned_byte_type = 8;
    const Bytes magic = read(4);
    if (magic.empty()) throw_error("is empty");
    if (magic != Bytes{0, 0, unsigned_byte_type, static_cast<std::uint8_t>(dimension_count)}) {
      throw_error(
          "does not start like an IDX file of {} (a failed download often saves a web page)",
          dimension_count == 1 ? "labels" : "images");
    }
  }

  // The next size in the header, which is big-endian.
  std::int64_t read_size() {
    const Bytes bytes = read(4);
    if (bytes.size() < 4) throw_error("is truncated in its header");
    std::int64_t size = 0;
    for (const std::uint8_t byte : bytes) size = size * 256 + byte;
    return size;
  }

  // The rest of the file. Reading up to its end makes zlib check the checksum.
  Bytes read_body(std::size_t size) {
    Bytes body = read(size + 1);
    if (body.size() > size) throw_error("is longer than its header says");
    if (body.size() < size) {
      throw_error("is truncated after {} of {} bytes", body.size(), size);
    }
    return body;
  }

  template <class... Args>
  [[noreturn]] void throw_error(std::format_string<Args...> cause, Args&&... args) const {
    throw std::runtime_error(std::format("{} {}; {}", path_.string(),
                                         std::format(cause, std::forward<Args>(args)...), remedy_));
  }

 private:
  void open(const std::filesystem::path& directory, const std::string& stem,
            const std::string& suffix) {
    for (const char* separator : {"-", "."}) {
      for (const char* extension : {"", ".gz"}) {
        path_ = directory / (stem + separator + suffix + extension);
        if (!is_regular_file(path_)) continue;
        file_.reset(gzopen(path_.string().c_str(), "rb"));
        if (!file_) throw_error("cannot be opened: {}", std::strerror(errno));
        return;
      }
    }
    path_ = directory / (stem + "-" + suffix + "[.gz]");
    throw_error("is missing");
  }

  // Up to `size` bytes. Memory grows with the actual file size, not with the size in the header.
  Bytes read(std::size_t size) {
    constexpr std::size_t chunk_size = 1U << 20U;
    Bytes bytes;
    while (bytes.size() < size && gzeof(file_.get()) == 0) {
      const std::size_t old_size = bytes.size();
      bytes.resize(std::min(size, old_size + chunk_size));
      const int read_count =
          gzread(file_.get(), &bytes[old_size], static_cast<unsigned>(bytes.size() - old_size));
      int status = Z_OK;
      gzerror(file_.get(), &status);
      if (status == Z_ERRNO) throw_error("cannot be read: {}", std::strerror(errno));
      if (status != Z_OK)
        throw_error("{}", status == Z_BUF_ERROR ? "is truncated" : "has corrupt gzip data");
      bytes.resize(old_size + read_count);
    }
    return bytes;
  }

  std::string remedy_;
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
};

}  // namespace

Images read_split(const std::filesystem::path& directory, const std::string& split,
                  const std::string& remedy) {
  IdxFile images(directory, split + "-images", 3, remedy);
  const std::int64_t count = images.read_size();
  const std::int64_t row_count = images.read_size();
  const std::int64_t column_count = images.read_size();
  if (count < 1 || count > max_images) {
    images.throw_error("has {} images, expected 1 to {}", count, max_images);
  }
  if (row_count != image_side || column_count != image_side) {
    images.throw_error("has images of {} x {} pixels, expected {} x {}", row_count, column_count,
                       image_side, image_side);
  }

  IdxFile labels(directory, split + "-labels", 1, remedy);
  if (const std::int64_t size = labels.read_size(); size != count) {
    labels.throw_error("has {} labels for {} images", size, count);
  }

  Images result{.pixels = images.read_body(count * pixels_per_image),
                .labels = labels.read_body(count)};
  if (const int label = *std::max_element(result.labels.begin(), result.labels.end());
      label >= class_count) {
    labels.throw_error("has the label {}, expected 0 to {}", label, class_count - 1);
  }
  return result;
}

}  // namespace mnist
