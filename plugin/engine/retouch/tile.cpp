#include "retouch/tile.h"

#include <climits>
#include <numeric>

#include "blend/membrane.h"
#include "correlate/best_match.h"
#include "correlate/peaks.h"
#include "image/filters.h"
#include "resample/resample.h"
#include "retouch/even_light.h"
#include "retouch/wrap.h"
#include "tones/matches.h"

namespace correlate::retouch {
namespace {

// The opposite edges overlap by this share of the tile, if there is room, and by at least so many pixels.
constexpr double overlap_share = 0.3;
constexpr int least_overlap = 2;
// Without a repeat, a side is from the first share of the texture's to the second, or up to so many times the
// size that was asked for.
constexpr double least_cut_share = 0.7, most_cut_share = 0.87, size_slack = 1.25;
// The same for one that repeats loosely, which needs room to be straightened.
constexpr double loose_share = 0.5;
constexpr std::size_t most_searched_pixels = 1'000'000, most_judged_pixels = 6000;
// The tile's sides are at most so many steps of the lattice along either of its axes.
constexpr int most_steps = 6;
// What speaks against a choice of sides: each doubling of the repeats in it, each degree by which it is
// sheared and turned, and being turned at all, more so if the texture's edges do not run along it.
constexpr double doubling_cost = 1.5, shear_cost = 0.3, turn_cost = 1.0 / 45, turned_cost = 0.7,
                 askew_cost = 2.5;
// In degrees: a smaller angle counts as none.
constexpr double slight_angle = 6;

// Part of the picture, and the rectangle at its start that is to become the tile.
struct Block {
  Transform to_picture;
  Size tile, whole;
};

class Texture {
 public:
  Texture(const PreparedLayer& layer, const Rect& within, std::optional<Reduced> gains)
      : area(within), layer_(layer), gains_(std::move(gains)) {}

  [[nodiscard]] Raster read(const Rect& part, int level = 0) const {
    const Raster picture = read_raster(layer_, intersection(part, area), layer_.layer().colours(), level);
    if (gains_)
      update(picture, [](float& value, float gain) { value *= gain; }, gains_->in(picture.bounds(), level));
    return picture;
  }

  [[nodiscard]] Raster read(const Block& block, int level = 0) const {
    const Rect whole{0, 0, block.whole.width, block.whole.height};
    return resampled(read(block.to_picture.bounds_of(whole).grown(3 << level), level),
                     block.to_picture.between_levels(level, level), at_level(whole, level));
  }

  [[nodiscard]] bool holds(const Block& block) const {
    return area.contains(block.to_picture.bounds_of({0, 0, block.whole.width, block.whole.height}));
  }

  const Rect area;

 private:
  const PreparedLayer& layer_;
  std::optional<Reduced> gains_;
};

// The direction that most edges run along or across, as four times its angle.
Spot main_direction(const Raster& grey) {
  Spot sum;
  for_each_pixel(grey.bounds().grown(-1), [&](Point at) {
    const float* pixel = grey.at(0, at.x, at.y);
    const Spot gradient(pixel[1] - pixel[-1], pixel[grey.pitch()] - pixel[-grey.pitch()]);
    sum += gradient * gradient * gradient * gradient / (std::norm(gradient) + 1e-30);
  });
  return sum;
}

// Pairs of whole numbers of steps that could be the tile's sides, across and down. The straightest come
// first.
std::vector<std::array<Spot, 2>> possible_sides(const Lattice& lattice, Spot direction) {
  std::vector<std::pair<double, std::array<Spot, 2>>> ranked;
  const Rect range = Rect{0, 0, 1, 1}.grown(most_steps);
  for_each_pixel(range, [&](Point one) {
    const Spot across = lattice.nodes.step_at(0, spot_of(one));
    const double turn = std::abs(std::arg(across)) / degree,
                 off_edges = std::abs(std::arg(std::pow(across, 4) * std::conj(direction))) / 4 / degree;
    if (std::gcd(one.x, one.y) != 1 || turn > 46) return;
    for_each_pixel(range, [&](Point other) {
      const double shear =
          std::abs(std::arg(lattice.nodes.step_at(0, spot_of(other)) / across) / degree - 90);
      const int repeats = std::abs(one.x * other.y - one.y * other.x);
      if (repeats == 0 || shear > 45) return;
      const double turning = turn < slight_angle ? 0 : off_edges < slight_angle ? turned_cost : askew_cost;
      ranked.push_back({doubling_cost * std::log2(repeats) + shear_cost * shear + turn_cost * turn + turning,
                        {spot_of(one), spot_of(other)}});
    });
  });
  std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.first; });
  std::vector<std::array<Spot, 2>> sides(std::min<std::size_t>(ranked.size(), 8));
  std::transform(ranked.begin(), ranked.begin() + std::ssize(sides), sides.begin(),
                 [](const auto& entry) { return entry.second; });
  return sides;
}

// With its middle at `node`, which counts in the tile's own sides.
Block block_at(const Lattice& lattice, const std::array<Spot, 2>& sides, double overlap, Spot node = 0) {
  const auto length_of = [&](Spot side) {
    return std::max(static_cast<int>(std::lround(std::abs(lattice.nodes.step_at(0, side)))), 1);
  };
  const Size tile{length_of(sides[0]), length_of(sides[1])};
  const auto with_overlap = [&](int side) {
    return side + std::min(std::max(static_cast<int>(overlap * side), least_overlap), side);
  };
  const Rect whole{0, 0, with_overlap(tile.width), with_overlap(tile.height)};
  const Transform placed =
      lattice.nodes
          .after(Transform::affine(sides[0] / double(tile.width), sides[1] / double(tile.height), node))
          .after(Transform::translation(-centre_of(whole)));
  // Where the repeat is whole pixels, the tile is a copy of them.
  const Spot corner = placed(centre_of(whole)) - centre_of(whole);
  const Transform on_pixels = Transform::translation(rounded(corner) - corner).after(placed);
  return {on_pixels.snapped(whole, 0.3).value_or(placed), tile, whole.size()};
}

// The one that is most like the others, and so has no stain.
Block most_typical(const Texture& texture, const std::vector<Block>& blocks) {
  const int level = level_within({0, 0, blocks[0].whole.width, blocks[0].whole.height}, most_judged_pixels);
  const Rect cells = at_level({0, 0, blocks[0].whole.width, blocks[0].whole.height}, level);
  std::vector<Raster> pictures;
  pictures.reserve(blocks.size());
  for (const Block& block : blocks) pictures.push_back(texture.read(block, level));
  const Raster mean = zeros(cells, pictures[0].channels());
  for (const Raster& picture : pictures)
    update(
        mean, [count = static_cast<float>(blocks.size())](float& sum, float value) { sum += value / count; },
        picture);
  std::vector<double> distances(blocks.size());
  std::ranges::transform(pictures, distances.begin(), [&](const Raster& picture) {
    return tones::mean_value(
        combined([](float distance) { return distance * distance; }, blend::distances(picture, mean)));
  });
  return blocks[std::ranges::min_element(distances) - distances.begin()];
}

// As many repeats as were asked for, or as there is room for. None if not even one fits.
std::optional<Block> block_of_repeats(const Texture& texture, const Lattice& lattice, int least_side) {
  const Rect sample = middle_of(texture.area, {2000, 2000});
  const Spot direction =
      main_direction(blurred(grey_of(texture.read(sample, level_within(sample, 250'000))), 4));
  for (const auto& [across, down] : possible_sides(lattice, direction)) {
    const auto wanted = [&](Spot side) {
      return std::max(std::ceil((least_side - 0.49) / std::abs(lattice.nodes.step_at(0, side))), 1.0);
    };
    const std::array all{wanted(across), wanted(down)};
    // Each copy of the block gives an equal share of the repeats.
    for (std::array copies{1.0, 1.0};;) {
      const std::array counts{std::ceil(all[0] / copies[0]), std::ceil(all[1] / copies[1])};
      const std::array sides{counts[0] * across, counts[1] * down};
      for (const double overlap : {overlap_share, overlap_share / 2, overlap_share / 4, 0.0}) {
        if (!texture.holds(block_at(lattice, sides, overlap)) || (overlap == 0 && counts[0] * counts[1] > 1))
          continue;
        std::vector<Block> blocks{block_at(lattice, sides, overlap)};
        for_each_pixel({-2, -2, 5, 5}, [&](Point at) {
          const Block block = block_at(lattice, sides, overlap, double(at.x) * across + double(at.y) * down);
          if (at != Point{} && texture.holds(block)) blocks.push_back(block);
        });
        return most_typical(texture, blocks);
      }
      if (counts[0] * counts[1] == 1) break;
      const Size size = block_at(lattice, sides, 0).tile;
      const bool too_wide = 1.0 * size.width / texture.area.width > 1.0 * size.height / texture.area.height;
      ++copies.at(counts[1] == 1 || (counts[0] > 1 && too_wide) ? 0 : 1);
    }
  }
  return std::nullopt;
}

// The length along an axis after which the texture is most like its start, and that with its overlap.
std::pair<int, int> best_length(Correlator& correlator, const Texture& texture, const Rect& area, bool down,
                                int least_side, const Control& control) {
  const int room = down ? area.height : area.width,
            most = std::min(static_cast<int>(most_cut_share * room), room - least_overlap);
  const int share = divide_up(least_side, std::max(divide_up(least_side, most), 1));
  const int least = std::min(share == least_side && least_side > 0
                                 ? least_side
                                 : std::max(share, static_cast<int>(least_cut_share * room)),
                             most);
  const int longest = std::min(static_cast<int>(size_slack * least), most),
            overlap =
                std::min(room - longest, std::max(static_cast<int>(overlap_share * least), least_overlap));
  const int level = level_within(area, most_searched_pixels);
  const Raster grey = grey_of(texture.read(area, level));
  const Rect& all = grey.bounds();
  const int first = divide_up(least, 1 << level), count = std::max((longest >> level) - first + 1, 1),
            strip = std::max(overlap >> level, 1);
  const Comparison comparison(
      grey.prepared(),
      grey.cropped({all.x, all.y, down ? all.width : strip, down ? strip : all.height}).prepared(),
      Measure::normalized, Channels::luminance, 0);
  const std::optional<Match> best = best_match(
      comparison,
      rough_map(correlator, comparison, down ? Rect{0, first, 1, count} : Rect{first, 0, count, 1}, control));
  const int length =
      best ? std::clamp(static_cast<int>(std::lround(std::ldexp(best->x + best->y, level))), least, longest)
           : longest;
  return {length, length + std::min({overlap, room - length, length})};
}

Block block_of_best_edges(Correlator& correlator, const Texture& texture, int least_side,
                          const Control& control) {
  const int side = least_side > 0
                       ? static_cast<int>(std::min((size_slack + overlap_share) * least_side + 8, 1e9))
                       : INT_MAX / 2;
  const Rect area = middle_of(texture.area, {side, side});
  const auto [width, whole_width] = best_length(correlator, texture, area, false, least_side, control);
  const auto [height, whole_height] = best_length(correlator, texture, area, true, least_side, control);
  return {Transform::translation(spot_of({area.x, area.y})), {width, height}, {whole_width, whole_height}};
}

// Alpha is wrapped as one more channel, by which the others are multiplied.
Raster wrapped_with_alpha(const Raster& picture, Size size, const Control& control) {
  const int colours = picture.channels();
  const Raster planes(picture.bounds(), colours + 1, false);
  for (int c = 0; c <= colours; ++c)
    update(
        planes.plane(c), [](float& to, float from) { to = from; },
        c < colours ? premultiplied(picture.plane(c), picture) : weights_of(picture));
  const Raster wrapped = wrapped_around(planes, size, control), tile(wrapped.bounds(), colours, true);
  update(
      weights_of(tile),
      [](float& alpha, float value) { alpha = value < 0.01F   ? 0
                                              : value > 0.99F ? 1
                                                              : value; },
      wrapped.plane(colours));
  update(
      tile, [](float& value, float product, float alpha) { value = product / std::max(alpha, 0.01F); },
      wrapped, wrapped.plane(colours));
  return tile;
}

}  // namespace

Raster Tile::part(const Rect& area) const {
  Raster result(area, unit.channels(), unit.weighted());
  const auto [width, height] = unit.bounds().size();
  for_each_row(area, [&](int y) {
    for (int plane = 0; plane < unit.planes(); ++plane)
      for (int x = area.x, count = 0; x < area.right(); x += count) {
        count = std::min(width - x % width, area.right() - x);
        std::copy_n(unit.at(plane, x % width, y % height), count, result.at(plane, x, y));
      }
  });
  return result;
}

Tile make_tile(Correlator& correlator, const PreparedLayer& layer, const Rect& area,
               const TileOptions& options, const Control& control) {
  Tile tile{.unit{}, .lattice = lattice_of(correlator, layer, area, control)};
  control.tell(Phase::correlating, 0.3);
  const Texture texture(
      layer, area,
      options.evens_light ? std::optional(evening_gains(layer, area, tile.lattice)) : std::nullopt);
  const bool is_loose = tile.lattice && tile.lattice->is_loose;
  const int wanted = is_loose && options.least_side == 0
                         ? static_cast<int>(loose_share * std::min(area.width, area.height))
                         : options.least_side;
  std::optional<Block> block = tile.lattice ? block_of_repeats(texture, *tile.lattice, wanted) : std::nullopt;
  if (is_loose) tile.lattice.reset();
  if (!block) block = block_of_best_edges(correlator, texture, options.least_side, control);
  const Raster picture = texture.read(*block);
  control.tell(Phase::correlating, 0.6);
  // Resampling may leave the outermost pixels without weight.
  const bool is_opaque = !picture.weighted() ||
                         extremes_of(weights_of(picture).cropped(picture.bounds().grown(-1))).first > 0.99F;
  tile.unit = is_opaque
                  ? wrapped_around(picture.weighted() ? filled_in(picture) : picture, block->tile, control)
                  : wrapped_with_alpha(picture, block->tile, control);
  tile.copies = {std::max(divide_up(options.least_side, block->tile.width), 1),
                 std::max(divide_up(options.least_side, block->tile.height), 1)};
  return tile;
}

}  // namespace correlate::retouch
