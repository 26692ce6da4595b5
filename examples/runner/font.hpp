#pragma once

#include <functional>
#include <string_view>

namespace runner {

/// Rasterizes one line of ASCII `text` in DejaVu Sans, `line_height` pixels high. Calls
/// `plot(x, y, coverage)` for the pixels of each glyph, with (0, 0) at the line's top left corner
/// and `coverage` from 0 to 1.
void rasterize_text(std::string_view text, float line_height,
                    const std::function<void(int, int, double)>& plot);

}  // namespace runner
