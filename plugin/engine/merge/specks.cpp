#include <map>
#include <mutex>

#include "core/parallel.h"
#include "image/filters.h"
#include "image/lanes.h"
#include "merge/fixed_content.h"
#include "tones/comparison.h"

namespace correlate::merge {
namespace {

// A speck is lighter or darker than all the pixels of a ring at this distance. It is looked for in a frame
// that is halved up to so many times.
constexpr int ring = 2, coarsest_speck = 3;
// By how many standard deviations of the noise. The first that tells specks from chance is taken.
constexpr std::array speck_contrasts{5.0F, 12.0F, 30.0F};
// There must be so many times more coinciding spots than chance gives, and at least so many.
constexpr std::size_t specks_per_chance = 8, least_specks = 3;
// Spots that are this far apart coincide by chance alone.
constexpr std::array<Point, 2> chance_offsets{{{11, 7}, {-6, 13}}};
// In a frame with more spots than this share of its pixels, only the strongest count.
constexpr std::size_t pixels_per_spot = 400;

struct Blemish {
  Point at;
  float contrast;  // how far it stands out, in standard deviations and with its sign
};

// The spots of one frame at one level, row by row.
using Spots = std::vector<std::vector<Blemish>>;

// `read` gives a part of the picture, which would take much memory as a whole.
Spots spots_in(const Rect& all, const std::function<Raster(const Rect&)>& read) {
  constexpr int sampled_reach = 400, spot_run = 32;
  const Rect inner = all.grown(-ring - 1);
  const Raster sample =
      read(intersection(all, Rect{all.width / 2, all.height / 2, 1, 1}.grown(sampled_reach)));
  const float grain = std::max(tones::grain_of(sample), range_of(sample) / 1000) + 1e-30F;
  std::vector<Blemish> found;
  std::mutex adding;
  parallel_rows(inner, [&](const Rect& strip) {
    const Raster grey = read(strip.grown(ring));
    std::vector<float> contrasts(round_up(strip.width, spot_run));
    std::vector<Blemish> own;
    const auto stands_out = [least = speck_contrasts[0] * grain](float contrast) {
      return std::abs(contrast) >= least;
    };
    const std::ptrdiff_t down = grey.pitch(), far = ring * down;
    for (int y = strip.y; y < strip.bottom(); ++y) {
      const float* row = grey.at(0, strip.x, y);
      with_widest_lanes([row, far, to = contrasts.data(), width = strip.width](auto) {
        for (int x = 0; x < width; ++x) {
          const float* at = row + x;
          const auto over_ring = [&](const auto& pick) {
            return pick(pick(pick(at[-ring], at[ring]), pick(at[-far], at[far])),
                        pick(pick(at[-far - ring], at[-far + ring]), pick(at[far - ring], at[far + ring])));
          };
          const auto larger = [](float a, float b) { return a > b ? a : b; };
          const auto smaller = [](float a, float b) { return a < b ? a : b; };
          to[x] = *at - smaller(larger(*at, over_ring(smaller)), over_ring(larger));
        }
      });
      for (int x = 0, width = strip.width; x < width; ++x) {
        // Nearly all runs have none, which a few vector instructions can tell.
        if (x % spot_run == 0 && std::count_if(&contrasts[x], &contrasts[x] + spot_run, stands_out) == 0)
          x += spot_run - 1;
        if (!stands_out(contrasts[x])) continue;
        const auto is_peak = [&](std::ptrdiff_t step) {
          return contrasts[x] * (row[x] - row[x - step]) > 0 && contrasts[x] * (row[x] - row[x + step]) >= 0;
        };
        if (is_peak(1) && is_peak(down) && is_peak(down - 1) && is_peak(down + 1))
          own.push_back({{strip.x + x, y}, contrasts[x] / grain});
      }
    }
    const std::scoped_lock lock(adding);
    found.insert(found.end(), own.begin(), own.end());
  });
  const std::size_t most =
      std::min(found.size(), std::clamp<std::size_t>(inner.area() / pixels_per_spot, 500, 20'000));
  std::ranges::nth_element(
      found, found.begin() + static_cast<std::ptrdiff_t>(most), std::greater(),
      [](const Blemish& spot) { return std::pair(std::abs(spot.contrast), key_of(spot.at)); });
  Spots spots(all.height);
  for (const Blemish& spot : std::span(found).first(most)) spots[spot.at.y].push_back(spot);
  return spots;
}

// Whether there is a spot of at least this contrast, and of its sign, within `reach`.
bool has_spot(const Spots& spots, Point place, float contrast, int reach) {
  for (int y = std::max(place.y - reach, 0); y <= place.y + reach && y < std::ssize(spots); ++y)
    for (const Blemish& spot : spots[y])
      if (std::abs(spot.at.x - place.x) <= reach && spot.contrast / contrast >= 1) return true;
  return false;
}

struct Witness {
  const Frame* frame;
  std::vector<Spots> levels;
};

// The spots that two frames have at one place of the sensor, though the scene has moved on from there.
std::vector<Point> coinciding(std::span<const Witness> witnesses, int level, float least, Point offset = {}) {
  std::map<std::int64_t, Point> all;
  const double cell = std::ldexp(1.0, level);
  for (std::size_t i = 0; i < witnesses.size(); ++i) {
    const Witness &one = witnesses[i], &other = witnesses[(i + 1) % witnesses.size()];
    for (const std::vector<Blemish>& row : one.levels[level]) {
      for (const auto& [at, contrast] : row) {
        const float wanted = std::copysign(least, contrast);
        if (std::abs(contrast) < least ||
            !has_spot(other.levels[level], {at.x + offset.x, at.y + offset.y}, wanted, level > 0 ? 1 : 0))
          continue;
        const Spot own = spot_of(at) + Spot(0.5, 0.5),
                   there = other.frame->warp.backward(one.frame->warp.forward(own * cell)) / cell;
        if (std::abs(there - own) > ring && std::abs(there - own) < 1e6 &&
            !has_spot(other.levels[level], pixel_at(there), wanted, 1))
          all.emplace(key_of(at), at);
      }
    }
  }
  std::vector<Point> places;
  places.reserve(all.size());
  for (const auto& [key, at] : all) places.push_back(at);
  return places;
}

std::vector<Point> specks_at(std::span<const Witness> witnesses, int level) {
  for (const float least : speck_contrasts) {
    std::vector<Point> found = coinciding(witnesses, level, least);
    if (found.size() < least_specks) continue;
    std::size_t by_chance = 0;
    for (const Point offset : chance_offsets) by_chance += coinciding(witnesses, level, least, offset).size();
    if (found.size() >= specks_per_chance * by_chance / chance_offsets.size()) return found;
  }
  return {};
}

// Each pixel of the hole is interpolated between the four that lie beyond it in its row and column.
void paint_over(const Rect& hole, const Excerpt& excerpt, std::byte* pixels) {
  const Layer& layer = excerpt.layer;
  with_sample_type(layer.pixels.type, [&]<typename Sample>(Sample) {
    const auto sample = [&](int x, int y, int c) -> Sample& {
      return reinterpret_cast<Sample*>(pixels)[excerpt.bounds().index_of(x, y) * layer.components + c];
    };
    for_each_pixel(hole, [&](Point at) {
      for (int c = 0; c < layer.colours(); ++c) {
        double sum = 0, total = 0;
        for (const auto [x, y] : {Point{hole.x - 1, at.y}, Point{hole.right(), at.y}, Point{at.x, hole.y - 1},
                                  Point{at.x, hole.bottom()}}) {
          const double weight = 1.0 / (std::abs(x - at.x) + std::abs(y - at.y));
          sum += weight * static_cast<double>(sample(x, y, c));
          total += weight;
        }
        sample(at.x, at.y, c) = to_sample<Sample>(sum / total / full_scale_of<Sample>());
      }
    });
  });
}

}  // namespace

void repaint(Frame& frame, int margin, const std::function<bool(const Rect&)>& concerns,
             const std::function<void(const Excerpt&, std::byte*)>& paint) {
  frame.read = [=, read = frame.read, all = frame.rect()](const Rect& area) {
    if (!concerns(area)) return read(area);
    const Rect around = intersection(area.grown(margin), all);
    const Excerpt whole = read(around),
                  copy{cropped(whole.layer, around.moved(-whole.origin.x, -whole.origin.y)),
                       {around.x, around.y}};
    paint(copy, const_cast<std::byte*>(copy.layer.pixels.data.get()));
    return copy;
  };
}

void remove_specks(Stack& stack, const Control& control) {
  const int count = stack.count();
  const Rect all = stack.frames[0].rect();
  const auto moved = [&](const Frame& frame) {
    return frame.warp.nearest_homography().distance_to(stack.frames[0].warp.nearest_homography(), all) > ring;
  };
  if (count < 3 || std::ranges::none_of(stack.frames, moved) ||
      std::ranges::any_of(stack.frames, [&](const Frame& frame) { return frame.rect() != all; }))
    return;
  std::vector<Witness> witnesses;
  for (const int index : {0, count / 2, count - 1}) {
    Witness& witness = witnesses.emplace_back(Witness{&stack.frames[index], {}});
    const PreparedLayer pixels(witness.frame->read(all).layer, control);
    const auto read = [&](const Rect& area, int level) {
      return read_raster(pixels, area, 1, level, safe_gain(pixels)).without_weights();
    };
    witness.levels.push_back(spots_in(all, [&](const Rect& area) { return read(area, 0); }));
    for (Raster grey = read(all, 1); std::ssize(witness.levels) <= coarsest_speck; grey = halved(grey))
      witness.levels.push_back(spots_in(grey.bounds(), std::bind_front(&Raster::cropped, grey)));
    control.check();
  }
  std::array<std::vector<Point>, coarsest_speck + 1> specks;
  parallel_for(coarsest_speck + 1, [&](int level) { specks.at(level) = specks_at(witnesses, level); });
  const auto holes = std::make_shared<std::vector<Rect>>();
  for (int level = 0; level <= coarsest_speck; ++level) {
    // A hot pixel shows at the next levels too, and needs no larger hole.
    const std::size_t finer = holes->size();
    for (const auto [x, y] : specks.at(level)) {
      const Rect cell{x << level, y << level, 1 << level, 1 << level}, near = cell.grown(1 << level);
      const auto explains = [&](const Rect& hole) {
        return near.contains({hole.x + hole.width / 2, hole.y + hole.height / 2, 1, 1});
      };
      if (std::ranges::none_of(std::span(*holes).first(finer), explains))
        holes->push_back(cell.grown(ring << level));
    }
  }
  std::erase_if(*holes, [&](const Rect& hole) { return !all.contains(hole.grown(1)); });
  if (holes->empty()) return;
  const int margin = 2 * std::ranges::max(*holes, {}, &Rect::width).width + 2;
  for (Frame& frame : stack.frames)
    repaint(
        frame, margin,
        [holes](const Rect& area) {
          return std::ranges::any_of(*holes,
                                     [&](const Rect& hole) { return !intersection(hole, area).empty(); });
        },
        [holes](const Excerpt& excerpt, std::byte* pixels) {
          for (const Rect& hole : *holes)
            if (excerpt.bounds().contains(hole.grown(1))) paint_over(hole, excerpt, pixels);
        });
}

}  // namespace correlate::merge
