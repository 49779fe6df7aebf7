#include "filters/align/align_preview.h"

#include "filters/align/move_layers.h"
#include "filters/preview/heat_ramp.h"
#include "host/wording.h"

namespace correlate::gimp {
namespace {

struct Overlay {
  std::vector<Raster> pictures;  // in their own coordinates
  std::vector<Transform> poses;  // onto the canvas

  [[nodiscard]] Rect bounds() const {
    Rect all;
    // A layer that is stretched towards the horizon must not shrink all the others to a dot.
    for (std::size_t i = 0; i < poses.size(); ++i) {
      const Rect& own = pictures[i].bounds();
      const Rect near = poses[i].similarity_over(own).bounds_of(own);
      all = enclosure(all, intersection(poses[i].bounds_of(own),
                                        near.grown(std::min(std::max(near.width, near.height), 1 << 16))));
    }
    return all;
  }

  // Layers take turns at being green and magenta, which add up to grey where they agree.
  void draw(Sketch& sketch, const Transform& view, bool linear) const {
    const Rect area = view.bounds_of(bounds());
    std::vector<std::array<double, 4>> sums(area.area());
    for (std::size_t i = 0; i < poses.size(); ++i) {
      const Transform own = view.after(poses[i]);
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
    std::array<double, 4> total{};
    for (const auto& sum : sums) std::ranges::transform(total, sum, total.begin(), std::plus());
    // Night skies and microscopes' 12 bits would be all black.
    const double gain =
        std::clamp((linear ? 0.03 : 0.2) * (total[1] + total[3]) / (total[0] + total[2] + 1e-9), 1.0, 256.0);
    sketch.paint(area, [&](Point at) -> Sketch::Colour {
      const auto [even, even_weight, odd, odd_weight] = sums[area.index_of(at.x, at.y)];
      const double all = (even + odd) / (even_weight + odd_weight + 1e-9);
      const auto shown = [&](double sum, double weight) {
        const double value = std::min(gain * (weight > 0.01 ? sum / weight : all), 1.0);
        return linear ? srgb_encoded(value) : value;
      };
      const double magenta = shown(odd, odd_weight);
      return {magenta, shown(even, even_weight), magenta, std::min(even_weight + odd_weight, 1.0)};
    });
  }
};

// What the preview needs to know of the image, since only GIMP's thread may ask.
struct Stage {
  AlignInputs inputs;
  std::vector<const char*> obstacles;  // to moving each layer
  int level;
  Overlay before;
};

// Side by side, or one above the other if that shows them larger.
std::array<Rect, 2> halves_for(const Rect& subject, const Rect& room) {
  constexpr int gap = 8;
  const Rect left{0, 0, (room.width - gap) / 2, room.height}, top{0, 0, room.width, (room.height - gap) / 2};
  if (Sketch::fitting(subject, top).scale() > Sketch::fitting(subject, left).scale())
    return {top, top.moved(0, top.height + gap)};
  return {left, left.moved(left.width + gap, 0)};
}

Preview preview_of(const Stage& stage, const std::vector<align::Placement>& placements, const Rect& room) {
  const auto& [inputs, obstacles, level, before] = stage;
  const host::Image& image = inputs.image;
  Overlay after = before;
  std::vector<Move> moves;
  std::string trouble;
  for (int i = 0; const align::Placement& placement : placements) {
    const Transform& pose = placement.transform;
    const char* reason = obstacles[i] == nullptr && placement.failure
                             ? describe(*placement.failure, inputs.options)
                             : obstacles[i];
    if (reason == nullptr) {
      after.poses[i] = pose.after(before.poses[i]);
      moves.push_back({inputs.layers[i], pose.between_levels(-level, -level)});
    } else if (trouble.empty()) {
      trouble = '\n' + format(_("\"%s\": %s."), inputs.layers[i].name.c_str(), reason);
    }
    ++i;
  }

  const auto [first, second] = halves_for(after.bounds(), room);
  const Transform view = Sketch::fitting(after.bounds(), second);
  Sketch sketch(room);
  after.draw(sketch, view, image.linear);
  const Rect canvas = fitted_canvas({0, 0, image.size.width, image.size.height}, moves, inputs.canvas);
  if (!canvas.empty()) sketch.dim_outside(view.between_levels(-level, 0).bounds_of(canvas));
  before.draw(sketch, Sketch::fitting(before.bounds(), first), image.linear);

  const std::string count =
      format(level > 0 ? _("Layers aligned at the preview's reduced size: %d of %d.")
                       : _("Layers aligned: %d of %d."),
             static_cast<int>(moves.size()) - 1, static_cast<int>(placements.size()) - 1);
  const char* layout =
      second.y > 0 ? _("Before above, after below.") : _("Before on the left, after on the right.");
  return {sketch, layout + (" " + count) + trouble, !trouble.empty()};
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
    for (const Rect& place : layers.places) level = std::max(level, level_within(place, most_pixels));

    Stage stage{inputs, {}, level, {}};
    Overlay& before = stage.before;
    for (int index = 0; Rect & place : layers.places) {
      Raster& picture = cache[{inputs.layers[index].id, level}];
      if (picture.bounds() != at_level({0, 0, place.width, place.height}, level)) {
        const PreparedLayer layer(inputs.read(index, moved));
        picture = read_raster(layer, layer.layer().rect(), 1, level);
      }
      place = picture.bounds().moved(place.x >> level, place.y >> level);
      before.pictures.push_back(picture);
      before.poses.push_back(Transform::translation(spot_of({place.x, place.y})));
      const bool stays = index == inputs.reference || inputs.apply == Apply::none;
      stage.obstacles.push_back(stays ? nullptr : obstacle_to({inputs.layers[index], {}}));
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
    if (options.whole_pixels && options.motion == align::Motion::automatic)
      options.motion = align::Motion::shift;
    options.whole_pixels &= level == 0;
    return [=](Correlator& correlator, const Control& control, const auto& show) {
      try {
        show(std::bind_front(preview_of, stage, align::align_layers(correlator, layers, options, control)));
      } catch (const Error& error) {
        if (error.fault() != Fault::blank_reference || level == 0 || !layers.feature) throw;
        show(warning_alone(_("The selection shows no detail at the preview's reduced size.")));
      }
    };
  };
}

}  // namespace correlate::gimp
