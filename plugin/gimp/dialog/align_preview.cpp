#include "dialog/align_preview.h"

#include "common/align_inputs.h"
#include "common/heat_ramp.h"
#include "common/wording.h"

namespace correlate::gimp {
namespace {

struct Overlay {
  std::vector<Raster> pictures;  // in their own coordinates
  std::vector<Pose> poses;       // onto the canvas

  [[nodiscard]] Rect bounds() const {
    Rect all;
    for (std::size_t i = 0; i < poses.size(); ++i)
      all = enclosure(all, poses[i].bounds_of(pictures[i].bounds()));
    return all;
  }

  // Layers take turns at being green and magenta, which add up to grey where they agree.
  void draw(Sketch& sketch, const Pose& view, bool linear) const {
    const Rect area = view.bounds_of(bounds());
    std::vector<std::array<double, 4>> sums(area.area());
    for (std::size_t i = 0; i < poses.size(); ++i) {
      const Pose own = view.after(poses[i]);
      const Raster seen =
          Sketch::seen(pictures[i], own, intersection(own.bounds_of(pictures[i].bounds()), area));
      for (int y = seen.bounds().y; y < seen.bounds().bottom(); ++y) {
        for (int x = seen.bounds().x; x < seen.bounds().right(); ++x) {
          double* sum = &sums[area.index_of(x, y)][i % 2 * 2];
          sum[0] += seen.weight({x, y}) * std::clamp(*seen.at(0, x, y), 0.0F, 1.0F);
          sum[1] += seen.weight({x, y});
        }
      }
    }
    sketch.paint(area, [&](Point at) -> Sketch::Colour {
      const auto [even, even_weight, odd, odd_weight] = sums[area.index_of(at.x, at.y)];
      const double all = (even + odd) / (even_weight + odd_weight + 1e-9);
      const auto shown = [&](double sum, double weight) {
        const double value = weight > 0.01 ? sum / weight : all;
        return linear ? srgb_encoded(value) : value;
      };
      const double magenta = shown(odd, odd_weight);
      return {magenta, shown(even, even_weight), magenta, std::min(even_weight + odd_weight, 1.0)};
    });
  }
};

// Side by side, or one above the other if that shows them larger.
Sketch before_and_after(const Overlay& before, const Overlay& after, bool linear, bool& stacked) {
  constexpr int gap = 8;
  const Rect &all = Sketch::whole, subject = after.bounds();
  const Rect left{0, 0, (all.width - gap) / 2, all.height}, top{0, 0, all.width, (all.height - gap) / 2};
  stacked = Sketch::fitting(subject, top).scale() > Sketch::fitting(subject, left).scale();
  const Rect first = stacked ? top : left;
  const Rect second = stacked ? top.moved(0, top.height + gap) : left.moved(left.width + gap, 0);
  Sketch sketch;
  before.draw(sketch, Sketch::fitting(before.bounds(), first), linear);
  after.draw(sketch, Sketch::fitting(subject, second), linear);
  return sketch;
}

Preview preview_of(const Overlay& before, const std::vector<align::Placement>& placements,
                   const AlignInputs& inputs, bool linear, bool reduced) {
  Overlay after = before;
  int aligned = -1;
  std::string trouble;
  for (std::size_t i = 0; i < placements.size(); ++i) {
    after.poses[i] = placements[i].pose.after(before.poses[i]);
    aligned += placements[i].failure ? 0 : 1;
    if (placements[i].failure && trouble.empty())
      trouble = format(_("\"%s\": %s."), inputs.layers[i].name.c_str(), describe(*placements[i].failure));
  }
  bool stacked = false;
  const Sketch sketch = before_and_after(before, after, linear, stacked);
  const std::string count = format(
      reduced ? _("Layers aligned at the preview's reduced size: %d of %d.") : _("Layers aligned: %d of %d."),
      aligned, static_cast<int>(placements.size()) - 1);
  const char* layout =
      stacked ? _("Before above, after below.") : _("Before on the left, after on the right.");
  return {sketch, format("%s %s%s%s", layout, count.c_str(), trouble.empty() ? "" : "\n", trouble.c_str()),
          !trouble.empty()};
}

Layer as_layer(const Raster& raster) {
  return raster.prepared()->layer();
}

}  // namespace

Previewer align_previewer(const Procedure& procedure) {
  return [&procedure, cache = std::map<std::pair<int, int>, Raster>()](
             const Call& call, const RowsMoved& moved) mutable -> PreviewJob {
    const AlignInputs inputs(procedure, call);
    align::Layers layers = inputs.describe();
    const std::size_t most_pixels = std::min<std::size_t>(600'000, 12'000'000 / layers.places.size());
    int level = 0;
    for (const Rect& place : layers.places)
      level = std::max(level, level_within(place, most_pixels));

    Overlay before;
    for (int index = 0; Rect & place : layers.places) {
      Raster& picture = cache[{inputs.layers[index].id, level}];
      if (picture.planes() == 0) {
        const PreparedLayer layer(inputs.read(index, moved));
        picture = read_raster(layer, layer.layer().rect(), 1, level);
      }
      place = picture.bounds().moved(place.x >> level, place.y >> level);
      before.pictures.push_back(picture);
      before.poses.push_back({1, spot_of({place.x, place.y})});
      ++index;
    }
    if (layers.feature) {
      const PreparedLayer weights({layers.feature->size(), 1, layers.feature_weights, {}, {}});
      const Raster small = read_raster(weights, weights.layer().rect(), 1, level);
      layers.feature = small.bounds().moved(layers.feature->x >> level, layers.feature->y >> level);
      layers.feature_weights = as_layer(small).pixels;
    }
    layers.read = [pictures = before.pictures](int index) { return as_layer(pictures[index]); };
    align::Options options = inputs.options;
    options.max_shift = std::ldexp(options.max_shift, -level);
    options.whole_pixels &= level == 0;
    return [=, linear = host::describe_image(call.image).linear](Correlator& correlator,
                                                                 const Control& control, const auto& show) {
      show(preview_of(before, align::align_layers(correlator, layers, options, control), inputs, linear,
                      level > 0));
    };
  };
}

}  // namespace correlate::gimp
