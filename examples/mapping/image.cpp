#include "mapping/image.hpp"

#include <algorithm>
#include <format>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runner/files.hpp"

#ifdef DAHO_EXAMPLES_QT

#include <QBuffer>
#include <QImage>
#include <QImageReader>
#include <QtEndian>

namespace mapping {
namespace {

constexpr std::size_t max_image_bytes = std::size_t{512} << 20U;
constexpr double max_channel_value = 65'535;  // of QRgba64

// Collects Qt's log messages while it exists, in place of printing them.
class LogCapture {
 public:
  LogCapture() { text_.clear(); }
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture() { qInstallMessageHandler(previous_handler_); }

  [[nodiscard]] bool contains(const char* text) const { return text_.contains(text); }

 private:
  static void append(QtMsgType /*type*/, const QMessageLogContext& /*context*/,
                     const QString& message) {
    text_ += message.toStdString();
  }

  static inline std::string text_;
  QtMessageHandler previous_handler_ = qInstallMessageHandler(append);
};

// Qt returns a partly filled image for a truncated JPEG or BMP file, and no error.
bool is_truncated(const std::string& bytes, const LogCapture& log) {
  constexpr std::size_t bmp_size_offset = 2;
  return log.contains("premature end") ||
         (bytes.starts_with("BM") &&
          qFromLittleEndian<quint32>(&bytes[bmp_size_offset]) > bytes.size());
}

QImage decode_image(const std::filesystem::path& path) {
  const auto make_error = [&](std::string_view cause) {
    return std::runtime_error(
        std::format("cannot read {} ({}): expected a complete PNG, PGM, JPEG or BMP image of {} to "
                    "{} pixels a side",
                    path.string(), cause, min_image_side, max_image_side));
  };
  const std::string bytes = runner::read_file(path, max_image_bytes);
  QBuffer buffer;
  buffer.setData(QByteArray::fromRawData(bytes.data(), std::ssize(bytes)));
  const LogCapture log;
  QImageReader reader(&buffer);
  const QSize size = reader.size();
  if (!size.isValid()) throw make_error("unknown format or invalid header");
  if (std::min(size.width(), size.height()) < min_image_side ||
      std::max(size.width(), size.height()) > max_image_side) {
    throw make_error(std::format("it has {} x {} pixels", size.width(), size.height()));
  }
  QImageReader::setAllocationLimit(0);  // max_image_side is the limit.
  QImage image = reader.read();
  if (image.isNull() || is_truncated(bytes, log)) throw make_error("it is truncated or corrupt");
  return image;
}

}  // namespace

BinaryImage read_binary_image(const std::filesystem::path& path,
                              const std::function<bool(const Pixel&)>& predicate) {
  const QImage image = decode_image(path);
  BinaryImage result{image.width(), image.height()};
  result.values.reserve(static_cast<std::size_t>(result.width) * result.height);
  for (int y = 0; y < result.height; ++y) {
    // Converting the whole image at once would take 8 bytes a pixel.
    const QImage row = image.copy(0, y, result.width, 1).convertedTo(QImage::Format_RGBA64);
    const auto* colors = reinterpret_cast<const QRgba64*>(row.constBits());
    for (const QRgba64 color : std::span(colors, result.width)) {
      const Pixel pixel{
          .brightness = (color.red() + color.green() + color.blue()) / (3 * max_channel_value),
          .opacity = color.alpha() / max_channel_value};
      result.values.push_back(predicate(pixel) ? 1 : 0);
    }
  }
  return result;
}

}  // namespace mapping

#else

mapping::BinaryImage mapping::read_binary_image(
    const std::filesystem::path& path, const std::function<bool(const Pixel&)>& /*predicate*/) {
  throw std::runtime_error(
      std::format("cannot read {}: built without Qt 6; install it "
                  "(qt6-base-dev on Debian), and configure again",
                  path.string()));
}

#endif
