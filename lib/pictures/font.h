#pragma once

namespace onnx_surgeon::font {

// A small font for labels. It has capitals, which lower case shares, digits and some punctuation.
inline constexpr int glyph_width = 5;
inline constexpr int glyph_height = 7;

bool has_glyph(char letter);
/// Whether the letter covers this cell.
bool is_inked(char letter, int x, int y);

}  // namespace onnx_surgeon::font
