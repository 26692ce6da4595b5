#include "runner/font.hpp"

#include <stb_truetype.h>

#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace runner {
namespace {

// The font is embedded, so that a program needs no file at run time.
constexpr unsigned char font_data[] = {
#embed DAHO_FONT_FILE
};

}  // namespace

void rasterize_text(std::string_view text, float line_height,
                    const std::function<void(int, int, double)>& plot) {
  stbtt_fontinfo font{};
  if (stbtt_InitFont(&font, font_data, 0) == 0) {
    throw std::runtime_error(DAHO_FONT_FILE " is not a TrueType font");
  }
  const float scale = stbtt_ScaleForPixelHeight(&font, line_height);
  const auto to_pixels = [&](int font_units) { return scale * static_cast<float>(font_units); };
  int ascent = 0;
  stbtt_GetFontVMetrics(&font, &ascent, nullptr, nullptr);
  const auto baseline = static_cast<int>(std::lround(to_pixels(ascent)));

  float pen_x = 0;
  std::vector<unsigned char> bitmap;
  for (const char character : text) {
    const auto origin_x = static_cast<int>(pen_x);
    const float shift = pen_x - std::floor(pen_x);
    int left = 0;
    int top = 0;
    int right = 0;
    int bottom = 0;
    stbtt_GetCodepointBitmapBoxSubpixel(&font, character, scale, scale, shift, 0, &left, &top,
                                        &right, &bottom);
    const int width = right - left;
    const int height = bottom - top;
    bitmap.assign(static_cast<std::size_t>(width) * height, 0);
    stbtt_MakeCodepointBitmapSubpixel(&font, bitmap.data(), width, height, width, scale, scale,
                                      shift, 0, character);
    for (int i = 0; i < width * height; ++i) {
      plot(origin_x + left + i % width, baseline + top + i / width, bitmap[i] / 255.0);
    }
    int advance = 0;
    stbtt_GetCodepointHMetrics(&font, character, &advance, nullptr);
    pen_x += to_pixels(advance);
  }
}

}  // namespace runner
