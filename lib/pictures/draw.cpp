// Boxes and their labels on an image.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "onnx_surgeon/pictures.h"
#include "pictures/font.h"

namespace onnx_surgeon {
namespace {

using Colour = std::array<std::uint8_t, 3>;

// All light enough for black text.
constexpr std::array<Colour, 7> class_colours{{{255, 115, 105},
                                               {80, 230, 100},
                                               {70, 210, 255},
                                               {255, 214, 40},
                                               {255, 130, 200},
                                               {255, 150, 60},
                                               {185, 160, 255}}};

struct Rectangle {
  int left, top, right, bottom;

  bool overlaps(const Rectangle& other) const {
    return left < other.right && other.left < right && top < other.bottom && other.top < bottom;
  }
};

void fill(Image& image, const Rectangle& area, const Colour& colour) {
  for (int y = std::max(area.top, 0); y < std::min(area.bottom, static_cast<int>(image.height()));
       ++y) {
    for (int x = std::max(area.left, 0); x < std::min(area.right, static_cast<int>(image.width()));
         ++x) {
      std::ranges::copy(colour, image.at(x, y));
    }
  }
}

Colour colour_of(const Detection& detection) {
  return class_colours[static_cast<std::size_t>(detection.category) % class_colours.size()];
}

Rectangle frame_of(const Detection& detection, const Image& image) {
  // Unlike std::clamp, this also turns a NaN into a place.
  const auto inside = [&](std::size_t edge, std::size_t limit) {
    return static_cast<int>(
        std::lround(std::fmin(std::fmax(detection.box[edge], 0), static_cast<double>(limit))));
  };
  const auto [left, right] = std::minmax({inside(0, image.width()), inside(2, image.width())});
  const auto [top, bottom] = std::minmax({inside(1, image.height()), inside(3, image.height())});
  return {left, top, right, bottom};
}

void draw_frame(Image& image, const Rectangle& box, int thickness, const Colour& colour) {
  fill(image, {box.left, box.top, box.right, box.top + thickness}, colour);
  fill(image, {box.left, box.bottom - thickness, box.right, box.bottom}, colour);
  fill(image, {box.left, box.top, box.left + thickness, box.bottom}, colour);
  fill(image, {box.right - thickness, box.top, box.right, box.bottom}, colour);
}

std::string label_of(const Detection& detection) {
  const std::string name = detection.name.substr(0, 40);
  const bool spellable = !name.empty() && std::ranges::all_of(name, font::has_glyph);
  return fmt::format("{} {:.2f}", spellable ? name : fmt::format("class {}", detection.category),
                     detection.score);
}

// Above the box if there is room, or else the first place down its side that hides no other label.
Rectangle place_label(const Rectangle& box, int width, int height, const Image& image,
                      const std::vector<Rectangle>& taken) {
  const int left = std::max(std::min(box.left, static_cast<int>(image.width()) - width), 0);
  const int first = box.top >= height ? box.top - height : box.top;
  for (int top = first; top + height <= box.bottom; top += height) {
    const Rectangle place{left, top, left + width, top + height};
    const auto is_hidden = [&](const Rectangle& other) { return place.overlaps(other); };
    if (std::ranges::none_of(taken, is_hidden)) return place;
  }
  return {left, first, left + width, first + height};
}

void draw_text(Image& image, std::string_view text, int left, int top, int dot) {
  for (const char letter : text) {
    for (int cell = 0; cell < font::glyph_width * font::glyph_height; ++cell) {
      if (!font::is_inked(letter, cell % font::glyph_width, cell / font::glyph_width)) continue;
      const int x = left + cell % font::glyph_width * dot;
      const int y = top + cell / font::glyph_width * dot;
      fill(image, {x, y, x + dot, y + dot}, {0, 0, 0});
    }
    left += (font::glyph_width + 1) * dot;
  }
}

}  // namespace

void draw_detections(Image& image, const std::vector<Detection>& detections) {
  const auto size = static_cast<int>(std::max(image.width(), image.height()));
  const int dot = std::clamp((size + 500) / 400, 1, 32);
  std::vector<Rectangle> labels;
  for (const Detection& detection : detections) {
    const Rectangle box = frame_of(detection, image);
    const int width =
        (static_cast<int>(label_of(detection).size()) * (font::glyph_width + 1) + 1) * dot;
    labels.push_back(place_label(box, width, (font::glyph_height + 2) * dot, image, labels));
    draw_frame(image, box, dot, colour_of(detection));
  }
  // The best come first, and their labels go on top.
  for (std::size_t i = detections.size(); i-- > 0;) {
    fill(image, labels[i], colour_of(detections[i]));
    draw_text(image, label_of(detections[i]), labels[i].left + dot, labels[i].top + dot, dot);
  }
}

}  // namespace onnx_surgeon
