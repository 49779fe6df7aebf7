#include "correlate/edge_directions.h"

#include <complex>

#include "image/filters.h"
#include "image/lanes.h"
#include "platform/host_memory.h"
#include "resample/resample.h"

namespace correlate {
namespace {

// A pixel without an edge keeps this much weight, so that it still counts towards the overlap.
constexpr float least_edge_weight = 1e-4F;

Raster empty_tensor(const Rect& area, bool weighted) {
  Raster tensor(area, 3, weighted);
  for (int c = 0; c < 3; ++c)
    for (int y = area.y; y < area.bottom(); ++y) std::ranges::fill(tensor.row(c, y), 0.0F);
  return tensor;
}

void accumulate(const float* __restrict sums, const float* __restrict steps, float share, int count,
                float* __restrict straight, float* __restrict slanted, float* __restrict trace) {
  for (int x = 0; x < count; ++x) {
    const float across = sums[x + 2] - sums[x], down = steps[x] + 2 * steps[x + 1] + steps[x + 2];
    const float xx = share * across * across, yy = share * down * down;
    straight[x] += xx - yy;
    slanted[x] += 2 * share * across * down;
    trace[x] += xx + yy;
  }
}

// Of the first channel, whose edges are repeated.
void add_gradients(const Raster& plane, float share, const Raster& tensor) {
  const Rect &area = tensor.bounds(), &all = plane.bounds();
  const int left = std::max(area.x - 1, all.x), count = std::min(area.right() + 1, all.right()) - left;
  std::vector<float> sums(area.width + 2), steps(area.width + 2);
  const int skipped = left - (area.x - 1);
  for (int y = area.y; y < area.bottom(); ++y) {
    const float *above = plane.at(0, left, std::max(y - 1, all.y)), *own = plane.at(0, left, y),
                *below = plane.at(0, left, std::min(y + 1, all.bottom() - 1));
    for (int x = 0; x < count; ++x) sums[skipped + x] = above[x] + 2 * own[x] + below[x];
    for (int x = 0; x < count; ++x) steps[skipped + x] = below[x] - above[x];
    for (std::vector<float>* row : {&sums, &steps}) {
      row->front() = (*row)[skipped];
      row->back() = (*row)[skipped + count - 1];
    }
    accumulate(sums.data(), steps.data(), share / 64, area.width, tensor.at(0, area.x, y),
               tensor.at(1, area.x, y), tensor.at(2, area.x, y));
  }
}

// The structure tensor of the edges between the pattern's visible pixels; the colours under its transparent
// ones are ignored.
Raster inner_tensor(const Raster& colours, float heaviest) {
  const Rect& all = colours.bounds();
  Raster tensor = empty_tensor(all, false);
  parallel_rows(all, [&](const Rect& strip) {
    for (int c = 0; c < colours.channels(); ++c)
      add_gradients(colours.plane(c), 1.0F / static_cast<float>(colours.channels()), tensor.cropped(strip));
    for (int y = strip.y; y < strip.bottom(); ++y) {
      for (int x = all.x; x < all.right(); ++x) {
        const float cover = std::min(weights_around(colours, x, y).first / heaviest, 1.0F);
        for (int c = 0; cover < 1 && c < 3; ++c) *tensor.at(c, x, y) *= cover * cover;
      }
    }
  });
  return tensor;
}

void add_silhouette(const Raster& colours, float contrast, const Raster& tensor) {
  add_gradients(weights_of(resampled(colours, {}, colours.bounds().grown(1))), contrast * contrast, tensor);
}

template <typename Term>
auto total_over(const Rect& area, const Term& term) {
  decltype(term(0, 0)) total{};
  for (int y = area.y; y < area.bottom(); ++y)
    for (int x = area.x; x < area.right(); ++x) total += term(x, y);
  return total;
}

Spot direction_at(const Raster& directions, int x, int y) {
  return {*directions.at(0, x, y), *directions.at(1, x, y)};
}

// Tilts the weights until the mean direction is 0, so that stripes or a slope score nothing. The tilt is
// limited, since a pattern may have next to no edges across its main ones.
void balance(const Raster& directions) {
  constexpr double most_tilt = 1.2;
  const Rect& all = directions.bounds();
  std::vector<std::pair<Spot, double>> edges;
  const std::size_t stride = all.area() / 200'000 | 1U;
  for (std::size_t i = 0; i < all.area(); i += stride) {
    const Point at{all.x + static_cast<int>(i % all.width), all.y + static_cast<int>(i / all.width)};
    if (directions.weight(at) > 10 * least_edge_weight)
      edges.emplace_back(direction_at(directions, at.x, at.y), directions.weight(at));
  }
  Spot tilt;
  const auto factor = [&](Spot way) { return std::exp(-(way * std::conj(tilt)).real()); };
  for (int step = 0; step < 8 && !edges.empty(); ++step) {
    Spot sum;
    double total = 0;
    for (const auto& [way, weight] : edges) {
      const double tilted = weight * factor(way);
      sum += tilted * way;
      total += tilted;
    }
    tilt += sum / total;
    tilt /= std::max(std::abs(tilt) / most_tilt, 1.0);
  }
  const double largest = std::exp(std::abs(tilt));
  parallel_rows(all, [&](const Rect& strip) {
    for (int y = strip.y; y < strip.bottom(); ++y)
      for (int x = all.x; x < all.right(); ++x)
        *directions.at(2, x, y) *= static_cast<float>(factor(direction_at(directions, x, y)) / largest);
  });
}

double contrast_of(const PreparedLayer& layer) {
  return layer.typical_range(3) / full_scale(layer.layer().pixels.type);
}

}  // namespace

Raster structure_tensor(const Raster& picture, const Rect& area) {
  Raster tensor = empty_tensor(area, picture.weighted());
  const Raster part = picture.cropped(area.grown(1));
  for (int c = 0; c < part.channels(); ++c) {
    const Raster plane = premultiplied(part.plane(c), part);
    with_widest_lanes(
        [&](auto) { add_gradients(plane, 1.0F / static_cast<float>(part.channels()), tensor); });
  }
  if (!part.weighted()) return tensor;
  add_gradients(weights_of(part), 1, tensor);
  for (int y = area.y; y < area.bottom(); ++y)
    for (int x = area.x; x < area.right(); ++x)
      *tensor.at(3, x, y) = part.weight({x, y}) > 0 || weights_around(part, x, y).second > 0 ? 1 : 0;
  return tensor;
}

Raster scene_directions(const Raster& picture, const Rect& area) {
  const Raster tensor = structure_tensor(picture, area), directions(area, 2, tensor.weighted());
  update(
      directions,
      [](float& to, float value, float trace) { to = value / (trace + faint_slope * faint_slope); }, tensor,
      tensor.plane(2));
  if (tensor.weighted())
    update(weights_of(directions), [](float& to, float weight) { to = weight; }, weights_of(tensor));
  return directions;
}

SharedLayer direction_layer(const Raster& directions) {
  const Rect& all = directions.bounds();
  const std::shared_ptr<std::byte> pixels = allocate_pages(3 * all.area()),
                                   weights = allocate_pages(sizeof(float) * all.area());
  for_each_row(all, [&](int y) {
    std::byte* to = pixels.get() + 3 * all.index_of(all.x, y);
    for (int x = all.x; x < all.right(); ++x) {
      const float first = *directions.at(0, x, y), second = *directions.at(1, x, y),
                  length = direction_unit / std::max({1.0F, std::abs(first), std::abs(second)});
      for (const float value : {first, second, 0.0F})
        *to++ = static_cast<std::byte>(static_cast<int>(value * length + (direction_zero + 0.5F)));
      reinterpret_cast<float*>(weights.get())[all.index_of(x, y)] = directions.weight({x, y});
    }
  });
  return std::make_shared<PreparedLayer>(
      Layer{all.size(), 3, {pixels, SampleType::u8}, {}, {weights, SampleType::f32}});
}

double mean_product(const Raster& directions, const Raster& others) {
  const double products = total_over(directions.bounds(), [&](int x, int y) {
    return directions.weight({x, y}) * inner(direction_at(directions, x, y), direction_at(others, x, y));
  });
  return products / std::max(directions.total_weight(), 1e-30);
}

Raster stored_directions(const PreparedLayer& layer, const Rect& area) {
  const Raster stored = read_raster(layer, area, 2, 0, full_scale(SampleType::u8));
  update(stored, [](float& value) { value = (value - direction_zero) / direction_unit; });
  return stored;
}

EdgePattern::EdgePattern(const PreparedLayer& pattern, const PreparedLayer& scene, int channels)
    : bounds_(weighted_bounds(pattern.layer())) {
  Layer unselected = pattern.layer();
  unselected.selection = {};
  const PreparedLayer picture(unselected);
  const Rect all = unselected.rect();
  const Samples& selection = pattern.layer().selection;
  if (selection.data) selection_ = read_raster(PreparedLayer({all.size(), 1, selection, {}, {}}), all, 1);
  const Statistics& whole = picture.survey().whole();
  heaviest_ = static_cast<float>(whole.heaviest);
  const double full = std::max(1.0, contrast_of(picture));
  double silhouette = 0;
  if (whole.least_cover < whole.most_cover) {
    // Should the outline of the alpha count as an edge? Not for a part that is cut out of a photograph, since
    // the scene has no edge there. It does for a drawing, which has flat colours or few edges within.
    const Raster colours = read_raster(picture, all, channels, 0, 1 / full),
                 outline = empty_tensor(all, false);
    add_silhouette(colours, 0.1F / heaviest_, outline);
    const auto length_of = [&](const Raster& tensor) {
      return total_over(all, [&](int x, int y) { return std::sqrt(double{*tensor.at(2, x, y)}); });
    };
    const Raster inner = inner_tensor(colours, heaviest_);
    const double flat = total_over(all,
                                   [&](int x, int y) {
                                     return weights_around(colours, x, y).first > 0 &&
                                                    *inner.at(2, x, y) < faint_slope * faint_slope / 16
                                                ? 1.0
                                                : 0.0;
                                   }) /
                        colours.count();
    silhouette =
        full *
        std::clamp(std::max(1 - length_of(inner) / (length_of(outline) + 1e-30), 5 * flat - 0.5), 0.0, 1.0);
  }
  double contrast = 4 * std::max(contrast_of(pattern), silhouette);
  if (contrast_of(scene) > 0) contrast = std::min(contrast, contrast_of(scene));
  gain_ = contrast > 0 ? std::clamp(1 / contrast, 1e-30, 1e30) : 1;
  silhouette_ = static_cast<float>(std::min(0.5 * silhouette * gain_, 1e4)) / heaviest_;
  colours_ = read_raster(picture, all, channels, 0, gain_);
}

Raster EdgePattern::directions(int level) const {
  Raster colours = colours_, selection = selection_;
  for (int step = 0; step < level; ++step) {
    colours = halved(colours);
    if (selection.channels() > 0) selection = halved(selection);
  }
  const Rect all = colours.bounds(), bounds = at_level(bounds_, level);
  const Raster tensor = inner_tensor(colours, heaviest_);
  if (silhouette_ > 0) add_silhouette(colours, silhouette_, tensor);
  const auto selected = [&](int x, int y) -> float {
    if (!bounds.contains({x, y, 1, 1}) || (colours.weight({x, y}) == 0 && *tensor.at(2, x, y) == 0)) return 0;
    return selection.channels() > 0 ? *selection.at(0, x, y) : 1;
  };
  // Their real and imaginary parts are the sums of the slopes and of their squares.
  const Spot slopes = total_over(all, [&](int x, int y) {
    return double{selected(x, y)} * Spot(std::sqrt(*tensor.at(2, x, y)), *tensor.at(2, x, y));
  });
  const auto strong = static_cast<float>(std::pow(1.5 * slopes.imag() / (slopes.real() + 1e-30), 2) + 1e-30);
  Raster result(all, 2, true);
  parallel_rows(all, [&](const Rect& strip) {
    for (int y = strip.y; y < strip.bottom(); ++y) {
      for (int x = all.x; x < all.right(); ++x) {
        const float trace = *tensor.at(2, x, y), share = selected(x, y);
        for (int c = 0; c < 2; ++c)
          *result.at(c, x, y) = share > 0 ? *tensor.at(c, x, y) / (trace + faint_slope * faint_slope) : 0;
        *result.at(2, x, y) = share * std::max(trace / (trace + strong), least_edge_weight);
      }
    }
  });
  balance(result);
  return result;
}

EdgePattern EdgePattern::cropped(const Rect& area) const {
  EdgePattern part = *this;
  for (Raster* raster : {&part.colours_, &part.selection_})
    *raster = raster->cropped(area).moved(-area.x, -area.y);
  part.bounds_ = intersection(bounds_, area).moved(-area.x, -area.y);
  return part;
}

}  // namespace correlate
