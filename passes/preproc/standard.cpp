// Preprocessing in standard operators. Whatever can wait is done after scaling, on fewer pixels.

#include "standard.h"

#include <algorithm>

#include "onnx_surgeon/version.h"
#include "scaling.h"

namespace onnx_surgeon::preprocessing {
namespace {

constexpr int first_opset_with_computed_sizes = 11;

/// A fixed frame's placement is copied in, since computing it needs newer operators than the rest.
Placement placement_for(Formula& f, Value frame, const Plan& plan) {
  if (!plan.fixed) return place_frame(f, frame, plan.description, DataType::int64);
  const auto list = [&](const ImageSize& size) { return f.integers({size[0], size[1]}); };
  const FixedPlacement& at = *plan.fixed;
  return {list(at.frame),   list(at.origin), list(at.region),
          list(at.resized), list(at.offset), list(at.network)};
}

bool all_are(const std::vector<float>& values, float value) {
  return std::ranges::count(values, value) == std::ssize(values);
}

/// The network gets pad((pixel - before) * factors, fill) + after, with one number for each channel
/// in each list. Pad fills all channels alike, so a colour is made 0 first, and added afterwards.
struct Levels {
  std::vector<float> before;
  std::vector<float> factors{};
  float fill = 0;
  std::vector<float> after{};
};

Levels levels_for(const Plan& plan) {
  const InputDescription& description = plan.description;
  Levels levels{.before = description.mean};
  std::vector<float> fills;
  for (std::size_t c = 0; c < description.mean.size(); ++c) {
    levels.factors.push_back(1 / description.deviation[c]);
    if (plan.pads())
      fills.push_back((description.pad[c] - description.mean[c]) * levels.factors[c]);
  }
  if (fills.empty()) return levels;
  if (all_are(fills, fills[0])) {
    levels.fill = fills[0];
  } else {
    levels.before = description.pad;
    levels.after = fills;
  }
  return levels;
}

class Writer {
 public:
  Writer(Formula& formula, Value frame, const Plan& plan)
      : f_(formula),
        facts_(frame.graph().model()),
        plan_(plan),
        description_(plan.description),
        levels_(levels_for(plan)),
        frame_(frame),
        at_(placement_for(f_, frame, plan)) {}

  Value write() {
    // TensorRT allows uint8 only at the edge of a graph, so the Cast comes first.
    Value image = f_.cast(frame_, DataType::float32);
    if (const auto ratios = whole_ratios(plan_)) {
      image = centre(scaler().cells(pixels(image), *ratios, mixtures()));
    } else {
      image = in_network_order(clipped(centre(scaled(image))));
      image = unless_neutral("Sub", image, levels_.before, 0);
      image = unless_neutral("Mul", image, levels_.factors, 1);
    }
    image = unless_neutral("Add", padded(image), levels_.after, 0);
    // Inference cannot see that computed margins always add up to the network's size.
    if (!plan_.fixed && plan_.network) {
      image = f_.reshape(
          image, {0, std::ssize(description_.mean), (*plan_.network)[0], (*plan_.network)[1]});
    }
    return image;
  }

 private:
  Scaler scaler() { return {f_, facts_, plan_, at_}; }

  /// `size` pixels from `start` on, where the rows are axis `rows` and the columns the next.
  Value window(Value image, Value start, Value size, std::int64_t rows) {
    const Value end = f_.add(start, size);
    if (!end.constant()) return f_.op("Slice", {image, start, end, f_.integers({rows, rows + 1})});
    return f_.op("Slice", {image},
                 {{"starts", start.constant().value().to_ints()},
                  {"ends", end.constant()->to_ints()},
                  {"axes", Ints{rows, rows + 1}}});
  }

  Value cropped(Value image, std::int64_t rows) {
    const auto& crop = description_.crop;
    if (!crop) return image;
    image = window(image, at_.origin, at_.region, rows);
    if (plan_.fixed) return image;
    // A frame that is too small then fails, where Slice alone would give less without a word.
    return f_.reshape(image, rows == 2 ? Ints{0, 0, crop->height, crop->width}
                                       : Ints{0, crop->height, crop->width, 0});
  }

  Value per_channel(const std::vector<float>& values) {
    return f_.constant(Tensor::of<float>({1, std::ssize(values), 1, 1}, values));
  }

  /// U and V as [B,2,H,W], each repeated over its 2x2 pixels.
  Value chroma(Value rows) {
    const Value coarse =
        description_.layout == PixelLayout::nv12
            ? f_.transpose(f_.reshape(rows, {0, 0, -1, 2}), {0, 3, 1, 2})
            : f_.op("Reshape",
                    {rows, f_.concat({f_.integers({0, 2}), f_.div(at_.frame, f_.integer(2))}, 0)});
    return f_.op("Resize", {coarse, f_.reals({}), f_.reals({1, 1, 2, 2})},
                 {{"mode", std::string("nearest")},
                  {"coordinate_transformation_mode", std::string("asymmetric")},
                  {"nearest_mode", std::string("floor")}});
  }

  /// BT.601 with Y from 16 to 235, as OpenCV reads it. A grey network needs only Y.
  Value from_yuv(Value bytes) {
    const Value height = f_.gather(at_.frame, 0, {0});
    const auto rows = [&](Value start, Value end) {
      return f_.op("Slice", {bytes, start, end, f_.integers({1})});
    };
    const auto centred = [&](Value planes, double zero) {
      return f_.op("Sub", {scaler().planes(cropped(planes, 2)), f_.real(zero)});
    };
    const Value y = centred(f_.unsqueeze(rows(f_.integers({0}), height), {1}), 16);
    const Value grey = f_.mul(y, f_.real(1.164));
    if (description_.network_channels == ChannelOrder::grey) return grey;
    const Value uv = centred(chroma(rows(height, f_.integers({INT32_MAX}))), 128);
    const Value by_u = f_.op("Mul", {f_.slice(uv, 1, 0, 1), per_channel({0, -0.391F, 2.018F})});
    const Value by_v = f_.op("Mul", {f_.slice(uv, 1, 1, 2), per_channel({1.596F, -0.813F, 0})});
    return f_.add(f_.add(by_u, by_v), grey);
  }

  /// [B,H,W,C], cropped.
  Value pixels(Value bytes) {
    if (description_.layout == PixelLayout::packed) {
      bytes = f_.reshape(f_.op("Squeeze", {bytes}, {{"axes", Ints{1}}}), {0, 0, -1, 3});
    }
    return cropped(bytes, 1);
  }

  Value scaled(Value bytes) {
    if (plan_.is_yuv()) return from_yuv(bytes);
    if (description_.layout == PixelLayout::planar) return scaler().planes(cropped(bytes, 2));
    return scaler().pixels(pixels(bytes));
  }

  Value centre(Value image) {
    return plan_.cuts() ? window(image, f_.sub(f_.integer(0), at_.offset), at_.network, 2) : image;
  }

  Value clipped(Value image) {
    const bool is_cubic =
        description_.filter == Filter::cubic || description_.filter == Filter::pillow_cubic;
    const bool overshoots = plan_.is_yuv() || (is_cubic && plan_.scales());
    return overshoots ? f_.op("Clip", {image, f_.real(0), f_.real(255)}) : image;
  }

  /// BT.601's shares in grey, in the frame's order.
  std::array<float, 3> grey_shares() const {
    std::array shares{0.299F, 0.587F, 0.114F};
    if (description_.channels == ChannelOrder::bgr) std::ranges::reverse(shares);
    return shares;
  }

  Value in_network_order(Value image) {
    const ChannelOrder have = description_.channels;
    const ChannelOrder want = description_.network_channels.value_or(have);
    if (have == want || (plan_.is_yuv() && want == ChannelOrder::grey)) return image;
    if (have == ChannelOrder::grey) return f_.gather(image, 1, {0, 0, 0});
    if (want != ChannelOrder::grey) return f_.gather(image, 1, {2, 1, 0});
    const auto shares = grey_shares();
    return f_.op("ReduceSum", {f_.mul(image, per_channel({shares.begin(), shares.end()}))},
                 {{"axes", Ints{1}}});
  }

  /// The network's order and the normalising, as one step.
  std::vector<Mixture> mixtures() const {
    std::vector<Mixture> all(levels_.factors.size());
    const bool keeps_order = description_.network_channels == description_.channels;
    for (std::size_t c = 0; c < all.size(); ++c) {
      all[c].shares[keeps_order ? c : 2 - c] = 1;
      if (description_.network_channels == ChannelOrder::grey) all[c].shares = grey_shares();
      for (float& share : all[c].shares) share *= levels_.factors[c];
      all[c].bias = -levels_.before[c] * levels_.factors[c];
    }
    return all;
  }

  Value unless_neutral(const char* op, Value image, const std::vector<float>& values,
                       float neutral) {
    return all_are(values, neutral) ? image : f_.op(op, {image, per_channel(values)});
  }

  Value padded(Value image) {
    if (!plan_.pads()) return image;
    const Value none = f_.integers({0, 0});
    const Value after = f_.sub(f_.sub(at_.network, at_.resized), at_.offset);
    const Value pads = f_.concat({none, at_.offset, none, after}, 0);
    if (f_.builder().opset() >= first_opset_with_computed_sizes) {
      return f_.op("Pad", {image, pads, f_.real(levels_.fill)});
    }
    return f_.op("Pad", {image},
                 {{"pads", pads.constant().value().to_ints()}, {"value", levels_.fill}});
  }

  Formula& f_;
  Inference facts_;
  const Plan& plan_;
  const InputDescription& description_;
  Levels levels_;
  Value frame_;
  Placement at_;
};

}  // namespace

int opset_for(const Plan& plan) {
  const bool resizes = plan.is_yuv() || (plan.scales() && !whole_ratios(plan));
  const bool is_plain = !resizes && (plan.fixed || plan.description.fit == Fit::stretch);
  return is_plain ? first_opset_that_broadcasts : first_opset_with_computed_sizes;
}

Value write_standard(Formula& formula, Value frame, const Plan& plan) {
  return Writer(formula, frame, plan).write();
}

}  // namespace onnx_surgeon::preprocessing
