#include "filters/map/map_layer.h"

#include <vector>

#include "filters/preview/heat_ramp.h"
#include "handles.h"
#include "host/editing.h"
#include "host/gimp_enums.h"
#include "host/images.h"
#include "image/lanes.h"

namespace correlate::gimp {
namespace {

// Turns scores into the pixels of a layer.
template <typename Sample, int colours>
class Painter {
 public:
  Painter(const ScoreMap& map, Output output, bool linear) : output_(output), low_(map.lowest()) {
    const double range = map.highest() - low_;
    stretch_ = range > 0 ? 1 / range : 0;
    if (output == Output::heat && colours == 3) {
      for (int step = 0; step <= last_heat_step; ++step) {
        const auto colour = heat_colour(static_cast<double>(step) / last_heat_step);
        Pixel& pixel = ramp_.emplace_back(grey(1));
        for (int c = 0; c < colours; ++c)
          pixel[c] = to_sample<Sample>(linear ? colour[c] : srgb_encoded(colour[c]));
      }
    } else if (sizeof(Sample) == 1) {
      for (int step = 0; step < 256; ++step) ramp_.push_back(grey(step / 255.0));
    }
    if (!ramp_.empty()) ramp_.emplace_back();
  }

  void paint(const float* scores, int count, std::byte* memory) const {
    auto* pixels = reinterpret_cast<Pixel*>(memory);
    if (output_ == Output::values) {
      // Adding zero turns the unscored mark into a plain 0.
      for (int i = 0; i < count; ++i)
        std::fill_n(reinterpret_cast<Sample*>(memory) + std::ptrdiff_t{i} * colours, colours,
                    to_sample<Sample>(scores[i] + 0.0));
    } else if (ramp_.empty()) {
      for (int i = 0; i < count; ++i)
        pixels[i] = is_scored(scores[i]) ? grey((scores[i] - low_) * stretch_) : Pixel{};
    } else {
      with_widest_lanes([&](auto) { paint_by_ramp(scores, count, pixels); });
    }
  }

 private:
  using Pixel = std::array<Sample, colours + 1>;
  static constexpr int last_heat_step = 4095;

  // The steps have a loop of their own, which the compiler can do in vectors.
  void paint_by_ramp(const float* scores, int count, Pixel* pixels) const {
    constexpr int run = 256;
    const int clear = static_cast<int>(ramp_.size()) - 1;
    const double low = low_, steps = stretch_ * (clear - 1);
    const Pixel* ramp = ramp_.data();
    std::array<int, run> chosen{};
    for (int first = 0; first < count; first += run) {
      const int length = std::min(run, count - first);
      for (int i = 0; i < length; ++i) {
        const bool scored = is_scored(scores[first + i]);
        const double rounded_up = (scores[first + i] - low) * steps + 0.5;
        chosen[i] = static_cast<int>(scored ? rounded_up : clear);
      }
      for (int i = 0; i < length; ++i) pixels[first + i] = ramp[chosen[i]];
    }
  }

  static Pixel grey(double share) {
    Pixel pixel;
    pixel.fill(to_sample<Sample>(share));
    pixel.back() = to_sample<Sample>(1);
    return pixel;
  }

  Output output_;
  double low_, stretch_;
  std::vector<Pixel> ramp_;  // and then a clear pixel
};

template <typename Sample, int colours>
void paint_layer(const ScoreMap& map, Output output, bool linear, const host::Drawable& layer,
                 const RowsMoved& moved) {
  const Painter<Sample, colours> painter(map, output, linear);
  const std::size_t width = layer.bounds.width;
  const auto paint = [&](const Rect& strip, std::byte* memory) {
    painter.paint(map.data() + strip.y * width, static_cast<int>(strip.area()), memory);
  };
  write_samples(layer, paint, moved);
}

host::Drawable painted_layer(const ScoreMap& map, Output output, int image, const std::string& name,
                             const RowsMoved& moved) {
  const host::Image format = host::describe_image(image);
  const host::Drawable layer =
      host::describe_drawable(host::new_layer(image, name, map.placements().size(), output != Output::values))
          .value();
  with_sample_type(format.type, [&]<typename Sample>(Sample) {
    const auto paint = format.model == host::Model::gray ? paint_layer<Sample, 1> : paint_layer<Sample, 3>;
    paint(map, output, format.linear, layer, moved);
  });
  return layer;
}

void insert_above(const host::Drawable& layer, Point offset, int neighbour) {
  const auto image = host::image_of(layer.image);
  const bool beside = neighbour != host::none && gimp_item_is_layer(host::item_of(neighbour));
  const int parent = beside ? host::id_of(gimp_item_get_parent(host::item_of(neighbour))) : host::none;
  const int position =
      beside ? std::max(gimp_image_get_item_position(image, host::item_of(neighbour)), 0) : 0;
  const Edit edit(layer.image);
  gimp_layer_set_offsets(host::layer_of(layer.id), offset.x, offset.y);
  require(gimp_image_insert_layer(image, host::layer_of(layer.id), host::layer_of(parent), position));
}

host::Drawable in_new_image(const host::Image& format, const ScoreMap& map, Output output, Point offset,
                            const std::string& name, const RowsMoved& moved) {
  OwnedImage image(new_image(format));
  const host::Drawable layer = painted_layer(map, output, image.id(), name, moved);
  insert_above(layer, offset, host::none);
  image.release();
  return layer;
}

}  // namespace

host::Drawable new_map_image(const ScoreMap& map, Output output, const std::string& name,
                             const RowsMoved& moved) {
  // Not linear, or exporting would apply a tone curve to the numbers.
  return in_new_image({map.placements().size(), output == Output::heat ? host::Model::rgb : host::Model::gray,
                       output == Output::values ? SampleType::f32 : SampleType::u8, false},
                      map, output, {}, name, moved);
}

host::Drawable add_map_layer(const ScoreMap& map, Output output, const host::Drawable& scene, Point offset,
                             const std::string& name, const RowsMoved& moved) {
  const host::Image format = host::describe_image(scene.image);
  if (output == Output::values && format.type != SampleType::f32)
    return in_new_image({format.size, host::Model::gray, SampleType::f32, true}, map, output, offset, name,
                        moved);
  if (format.model == host::Model::indexed)
    return in_new_image({format.size, host::Model::rgb, SampleType::u8, false}, map, output, offset, name,
                        moved);
  const host::Drawable layer = painted_layer(map, output, scene.image, name, moved);
  insert_above(layer, offset, layer_behind(scene.id));
  return layer;
}

}  // namespace correlate::gimp
