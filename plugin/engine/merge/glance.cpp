#include "merge/glance.h"

#include <numeric>

#include "geometry/coverage.h"
#include "image/filters.h"
#include "resample/resample.h"
#include "tones/matches.h"

namespace correlate::merge {
namespace {

// The most pixels at which sharpness is judged, and of what is kept of each layer.
constexpr std::size_t sharpness_pixels = 400'000, glance_pixels = 3000;
// A stack keeps the order that it was given in, unless its steps are together this much longer than
// another's.
constexpr double tolerated_detour = 1.15;
// So many layers are aligned to tell what they are, with at most so many pixels.
constexpr int most_samples = 5;
constexpr std::size_t sample_pixels = 1'600'000;
// Frames of one view share at least this much with each other.
constexpr double least_stack_overlap = 0.7;
// In stops. Automatic exposure wavers by less.
constexpr double least_bracket = 0.8;
// Frames differ in focus if this share of the blocks that show the same has so many times more fine detail in
// one.
constexpr double least_refocused = 0.15, refocused_energy = 2;

double mean_square(const Raster& one, const Raster& other) {
  const Rect shared = intersection(one.bounds(), other.bounds());
  return tones::mean_value(combined([](float a, float b) { return (a - b) * (a - b); }, one.cropped(shared),
                                    other.cropped(shared)));
}

Raster energy_of(const Raster& grey, int fine, int coarse) {
  return combined([](float value) { return value * value; }, band_passed(grey, fine, coarse));
}

// Whether parts that show the same thing are sharper in one frame than in the other.
bool differ_in_focus(const Raster& one, const Raster& other) {
  const int levels = level_within(one.bounds(), 400);
  const Raster joint = with_weights(one, combined(std::multiplies(), weights_of(one), weights_of(other))),
               second = with_weights(other, weights_of(joint));
  const Raster broad = band_passed(joint, 16, 100), other_broad = band_passed(second, 16, 100);
  const auto blocks = [&](const Raster& a, const Raster& b) {
    return halved(combined(std::multiplies(), a, b), levels);
  };
  const Raster own = blocks(broad, broad), theirs = blocks(other_broad, other_broad),
               both = blocks(broad, other_broad), own_fine = halved(energy_of(joint, 0, 2), levels),
               their_fine = halved(energy_of(second, 0, 2), levels);
  double alike = 0, refocused = 0;
  for_each_pixel(own.bounds(), [&](Point at) {
    const auto of = [&](const Raster& raster) { return double{*raster.at(0, at.x, at.y)}; };
    if (of(both) <= 0.8 * std::sqrt(of(own) * of(theirs))) return;
    ++alike;
    refocused += std::abs(std::log(of(own_fine) / of(their_fine))) > std::log(refocused_energy) ? 1 : 0;
  });
  return refocused > least_refocused * alike;
}

}  // namespace

std::vector<align::Placement> align_in_order(Correlator& correlator, const align::Layers& layers,
                                             std::span<const int> order, int reference,
                                             const align::Options& options, const Control& control,
                                             const align::OnPlaced& on_placed) {
  align::Layers sorted;
  for (const int index : order) sorted.places.push_back(layers.places[index]);
  sorted.reference = static_cast<int>(std::ranges::find(order, reference) - order.begin());
  sorted.read = [&](int place) { return layers.read(order[place]); };
  const auto tell = [&](int place, const align::Placement& placement) {
    if (on_placed) on_placed(order[place], placement);
  };
  std::vector<align::Placement> placements(layers.places.size());
  for (int place = 0;
       align::Placement & placement : align_layers(correlator, sorted, options, control, tell)) {
    for (align::Attempt& attempt : placement.attempts) attempt.onto = order[attempt.onto];
    placements[order[place++]] = std::move(placement);
  }
  return placements;
}

const std::vector<Glances::Glance>& Glances::all() {
  if (!glances_.empty()) return glances_;
  glances_.resize(layers_.places.size());
  // Hosts read the lowest first.
  for (int index = static_cast<int>(glances_.size()) - 1; index >= 0; --index) {
    control_.check();
    const PreparedLayer layer(layers_.read(index), control_);
    const Rect whole = layer.layer().rect();
    const Raster grey = read_raster(layer, whole, 1, level_within(whole, sharpness_pixels));
    const int levels = level_within(grey.bounds(), glance_pixels);
    Glance& glance = glances_[index];
    glance.values = halved(grey, levels);
    glance.mean = tones::mean_value(glance.values);
    const float highest = extremes_of(grey).second,
                scale = 1 / (std::abs(static_cast<float>(glance.mean)) + 1e-20F);
    glance.usable = tones::mean_value(combined(
        [&](float value) { return value > 0.08F * highest && value < 0.92F * highest ? 1.0F : 0.0F; }, grey));
    glance.values = combined([&](float value) { return scale * value; }, glance.values);
    glance.sharpness = combined([&](float energy) { return scale * std::sqrt(energy); },
                                halved(energy_of(grey, 0, 2), levels + 2));
  }
  return glances_;
}

std::vector<int> Glances::darkest_first() {
  std::vector<int> order(all().size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) { return all()[index].mean; });
  return order;
}

int Glances::middle_exposure() {
  const std::vector<int> order = darkest_first();
  const int darker = order[(order.size() - 1) / 2], lighter = order[order.size() / 2];
  return all()[darker].usable > all()[lighter].usable ? darker : lighter;
}

// The shortest path through the frames, where a step is as long as they differ in look and in sharpness.
std::vector<int> Glances::by_focus() {
  const std::size_t count = all().size();
  std::vector<std::vector<double>> distances(count, std::vector<double>(count));
  for (const auto member : {&Glance::values, &Glance::sharpness}) {
    auto own = distances;
    double total = 1e-30;
    for (std::size_t a = 0; a < count; ++a)
      for (std::size_t b = 0; b < a; ++b)
        total += own[a][b] = std::sqrt(mean_square(all()[a].*member, all()[b].*member));
    for (std::size_t a = 0; a < count; ++a)
      for (std::size_t b = 0; b < a; ++b) distances[b][a] = distances[a][b] += own[a][b] / total;
  }
  const auto length_of = [&](const std::vector<int>& path) {
    return std::transform_reduce(path.begin() + 1, path.end(), path.begin(), 0.0, std::plus(),
                                 [&](int a, int b) { return distances[a][b]; });
  };
  std::vector<int> given(count), shortest;
  std::iota(given.rbegin(), given.rend(), 0);
  for (const int start : darkest_first()) {
    std::vector<int> path = given;
    std::iter_swap(path.begin(), std::ranges::find(path, start));
    for (auto last = path.begin(); last + 1 != path.end(); ++last)
      std::iter_swap(last + 1, std::ranges::min_element(last + 1, path.end(), {},
                                                        [&](int next) { return distances[*last][next]; }));
    if (shortest.empty() || length_of(path) < length_of(shortest)) shortest = path;
  }
  if (length_of(given) <= tolerated_detour * length_of(shortest)) shortest = given;
  if (all()[shortest.front()].mean > all()[shortest.back()].mean) std::ranges::reverse(shortest);
  return shortest;
}

Method Glances::likeliest_method(Correlator& correlator, bool may_move) {
  const std::vector<int> exposures = darkest_first();
  const bool bracket =
      all()[exposures.back()].mean > std::exp2(least_bracket / tones::tone_gamma) * all()[exposures[0]].mean;
  const std::vector<int> sorted = bracket ? exposures : by_focus();
  const int count = std::min(static_cast<int>(sorted.size()), most_samples);
  const int level = level_within(std::ranges::max(layers_.places, {}, &Rect::area), sample_pixels);
  std::vector<Raster> greys;
  align::Layers samples{{}, count / 2, [&](int place) { return greys[place].prepared()->layer(); }, {}, {}};
  for (int place = 0; place < count; ++place) {
    const int index = sorted[place * (sorted.size() - 1) / std::max(count - 1, 1)];
    const PreparedLayer layer(layers_.read(index), control_);
    greys.push_back(read_raster(layer, layer.layer().rect(), 1, level));
    samples.places.push_back(
        greys.back().bounds().moved(layers_.places[index].x >> level, layers_.places[index].y >> level));
  }
  const Control quiet{control_.stop, {}};
  const std::vector<align::Placement> placements =
      may_move ? align_layers(correlator, samples,
                              {.motion = align::Motion::automatic,
                               .arrangement = align::Arrangement::sequence,
                               .scored = false},
                              quiet)
               : std::vector<align::Placement>(count);
  if (2 * std::ranges::count_if(placements, [](const auto& one) { return one.failure.has_value(); }) >= count)
    return Method::seams;
  bool refocused = false;
  const Rect& middle = samples.places[samples.reference];
  for (int place = 0; place < count; ++place) {
    if (placements[place].failure || place == samples.reference) continue;
    const Rect& own = samples.places[place];
    const Transform& pose = placements[place].warp.nearest_homography();
    for (int other = 0; other < count; ++other)
      if (!placements[other].failure &&
          covered_part(
              own, {samples.places[other], pose.inverse().after(placements[other].warp.nearest_homography())})
                  .area <
              least_stack_overlap * static_cast<double>(std::min(own.area(), samples.places[other].area())))
        return Method::seams;
    const Transform back = Transform::translation(-spot_of({own.x, own.y}))
                               .after(pose.inverse())
                               .after(Transform::translation(spot_of({middle.x, middle.y})));
    const Raster& reference = greys[samples.reference];
    refocused = refocused ||
                (!bracket && differ_in_focus(reference, resampled(greys[place], back, reference.bounds())));
  }
  return bracket ? Method::exposure : refocused ? Method::focus : Method::mean;
}

}  // namespace correlate::merge
