#include "register/propose/keypoints.h"

#include <map>

#include "core/parallel.h"
#include "image/filters.h"
#include "image/lanes.h"
#include "resample/resample.h"

namespace correlate::registration {
namespace {

// An octave has blurs with variances of 1, 2, 4, 8 and 16. These radii lead from each to the next.
constexpr std::array octave_radii{2, 4, 8, 16};
// In pixels: the area for each keypoint that is kept, the side of the cells that share them out, and the
// shortest side of an octave.
constexpr double area_per_keypoint = 200;
constexpr int cell_side = 48, least_octave_side = 24;
// A blob whose curvatures differ by more than this ratio is an edge, and slides along it.
constexpr float edge_ratio = 10;
// A second direction with this share of the strongest makes a keypoint of its own.
constexpr float second_direction = 0.8F;
// As in SIFT, the bins of a unit descriptor are clipped at this, for robustness to changes of lighting.
constexpr float fullest_bin = 0.2F;
// The compression of the simulated views. With what the descriptors tolerate on their own, views up to 70
// degrees apart can match.
constexpr double tilt = 2.2;
constexpr int tilt_directions = 6;

struct Blob {
  Raster blur;  // the picture, blurred to about the blob's scale
  Spot place;   // in `blur`
  double scale;
  int octave;
  float response;
  int rank = 0;  // within its cell
};

// The gradients on a square grid that `step` spans, row by row, turned into the grid's own directions.
template <int side>
std::array<std::complex<float>, side * side> gradients_around(const Blob& blob, Spot step) {
  constexpr int padded = side + 2;
  const Transform onto = Transform::taking(Spot(padded, padded) / 2.0, blob.place, step);
  const Raster grid = resampled(blob.blur, onto, {0, 0, padded, padded});
  std::array<std::complex<float>, side * side> gradients;
  for (int y = 1, i = 0; y <= side; ++y) {
    for (int x = 1; x <= side; ++x, ++i) {
      const float* at = grid.at(0, x, y);
      const float radius = std::norm(std::complex<float>(x - 0.5F - side / 2.0F, y - 0.5F - side / 2.0F)) /
                           (side * side / 2.0F);
      const bool whole =
          !grid.weighted() || std::min({grid.weight({x - 1, y}), grid.weight({x + 1, y}),
                                        grid.weight({x, y - 1}), grid.weight({x, y + 1})}) > 0.5F;
      gradients[i] = std::complex(at[1] - at[-1], at[grid.pitch()] - at[-grid.pitch()]) *
                     (whole ? std::copysign(1 - radius, blob.response) : 0);
    }
  }
  return gradients;
}

// Shares a gradient between the two nearest of `bins` directions.
template <int bins>
void add_direction(std::complex<float> gradient, const auto& add) {
  const float place = (std::arg(gradient) / (2 * std::numbers::pi_v<float>)+1) * bins,
              size = std::sqrt(std::norm(gradient));
  const auto bin = static_cast<int>(place);
  const float rest = place - static_cast<float>(bin);
  add(bin % bins, size * (1 - rest));
  add((bin + 1) % bins, size * rest);
}

std::vector<double> directions_of(const Blob& blob) {
  constexpr int bins = 24;
  std::array<float, bins> counts{}, smooth{};
  for (const std::complex<float> gradient : gradients_around<9>(blob, 0.8 * blob.scale))
    add_direction<bins>(gradient, [&](int bin, float size) { counts[bin] += size; });
  for (int bin = 0; bin < bins; ++bin)
    smooth[bin] = counts[(bin + bins - 1) % bins] + 2 * counts[bin] + counts[(bin + 1) % bins];
  const float least = second_direction * std::ranges::max(smooth);
  std::vector<double> directions;
  for (int bin = 0; bin < bins && directions.size() < 2; ++bin) {
    const float before = smooth[(bin + bins - 1) % bins], own = smooth[bin], after = smooth[(bin + 1) % bins];
    if (own >= least && own > before && own >= after)
      directions.push_back((bin + (after - before) / (2.0 * (2 * own - before - after))) * 360 * degree /
                           bins);
  }
  return directions;
}

// Four by four cells, each three times the blob's scale, of eight directions.
std::array<std::uint8_t, 128> descriptor_of(const Blob& blob, Spot axis) {
  constexpr int side = 16, cells = 4, bins = 8;
  std::array<float, std::size_t{cells} * cells * bins> counts{};
  for (int i = 0; const std::complex<float> gradient : gradients_around<side>(blob, 0.75 * axis)) {
    const auto among_cells = [](int sample) {
      return std::clamp((static_cast<float>(sample) + 0.5F) * cells / side - 0.5F, 0.0F, cells - 1.001F);
    };
    const float u = among_cells(i % side), v = among_cells(i / side);
    const auto column = static_cast<int>(u), row = static_cast<int>(v);
    const float right = u - static_cast<float>(column), lower = v - static_cast<float>(row);
    add_direction<bins>(gradient, [&](int bin, float size) {
      float* first = &counts[(row * cells + column) * bins + bin];
      first[0] += size * (1 - right) * (1 - lower);
      first[bins] += size * right * (1 - lower);
      first[std::ptrdiff_t{cells} * bins] += size * (1 - right) * lower;
      first[std::ptrdiff_t{cells + 1} * bins] += size * right * lower;
    });
    ++i;
  }
  const auto length = [&] { return static_cast<float>(std::sqrt(dot(counts, counts))) + 1e-30F; };
  for (const float most = fullest_bin * length(); float& count : counts) count = std::min(count, most);
  std::array<std::uint8_t, 128> descriptor{};
  std::ranges::transform(counts, descriptor.begin(),
                         [gain = 512 / length()](float count) { return std::min(count * gain, 255.0F); });
  return descriptor;
}

// Whether a pixel of a difference of Gaussians is an extremum among its neighbours, and not on an edge.
bool is_blob(const float* at, std::ptrdiff_t pitch) {
  const float value = *at, sign = value > 0 ? 1 : -1;
  bool extreme = (value - at[-1]) * sign > 0 && (value - at[1]) * sign >= 0;
  for (int i = 0; extreme && i < 9; ++i) extreme = (value - at[(i / 3 - 1) * pitch + i % 3 - 1]) * sign >= 0;
  if (!extreme) return false;
  const double xx = at[-1] + at[1] - 2 * value, yy = at[-pitch] + at[pitch] - 2 * value,
               xy = (at[pitch + 1] + at[-pitch - 1] - at[pitch - 1] - at[1 - pitch]) / 4;
  return (xx + yy) * (xx + yy) * edge_ratio < (edge_ratio + 1) * (edge_ratio + 1) * (xx * yy - xy * xy);
}

// The extrema of the middle one of three differences of Gaussians.
void add_blobs(std::span<const Raster, 3> differences, const Blob& kind, const Rect& strip,
               std::vector<Blob>& blobs) {
  const std::ptrdiff_t pitch = differences[1].pitch();
  for (int y = strip.y; y < strip.bottom(); ++y) {
    const float* at = differences[1].at(0, strip.x, y);
    for (int x = strip.x; x < strip.right(); ++x, ++at) {
      const float value = *at, sign = value > 0 ? 1 : -1;
      bool extreme = is_blob(at, pitch);
      for (int i = 0; extreme && i < 18; ++i)
        extreme = (value - *differences[i < 9 ? 0 : 2].at(0, x + i % 3 - 1, y + i / 3 % 3 - 1)) * sign >= 0;
      if (!extreme || kind.blur.weight({x, y}) < 0.5F) continue;
      const double xx = at[-1] + at[1] - 2 * value, yy = at[-pitch] + at[pitch] - 2 * value;
      const double finer = *differences[0].at(0, x, y), coarser = *differences[2].at(0, x, y);
      blobs.push_back(
          {kind.blur,
           Spot(x + 0.5 + (at[-1] - at[1]) / (2 * xx), y + 0.5 + (at[-pitch] - at[pitch]) / (2 * yy)),
           kind.scale * std::exp2((finer - coarser) / (4 * (finer + coarser - 2 * value) - sign * 1e-30)),
           kind.octave, value});
    }
  }
}

std::vector<Blob> blobs_of(const Raster& picture) {
  std::vector<Blob> blobs;
  Raster base = blurred(picture, 1);
  for (int octave = 0; std::min(base.bounds().width, base.bounds().height) >= least_octave_side; ++octave) {
    std::vector<Raster> blurs{base}, differences;
    for (const int radius : octave_radii) {
      blurs.push_back(blurred(blurs.back(), radius));
      differences.push_back(combined(std::minus(), blurs.end()[-2], blurs.back()));
    }
    for (const int layer : {1, 2})
      add_blobs(std::span(differences).subspan(layer - 1).first<3>(),
                {blurs[layer], 0, std::exp2(layer / 2.0 + 0.25), octave, 0}, base.bounds().grown(-4), blobs);
    base = halved(blurs[2]);
  }
  return blobs;
}

}  // namespace

std::vector<Keypoint> keypoints_of(const Raster& picture, const Transform& to_frame) {
  std::vector<Blob> blobs = blobs_of(picture);
  std::ranges::stable_sort(blobs, {}, [](const Blob& blob) { return -std::abs(blob.response); });
  std::map<std::int64_t, int> in_cell;
  for (Blob& blob : blobs)
    blob.rank = in_cell[key_of(pixel_at(blob.place * std::ldexp(1.0 / cell_side, blob.octave)))]++;
  std::ranges::stable_sort(blobs, {}, &Blob::rank);
  blobs.resize(std::min(blobs.size(), static_cast<std::size_t>(picture.count() / area_per_keypoint)));

  std::vector<std::vector<Keypoint>> found(blobs.size());
  parallel_for(static_cast<int>(blobs.size()), [&](int i) {
    const Blob& blob = blobs[i];
    const Transform onto = to_frame.between_levels(blob.octave, 0);
    for (const double direction : directions_of(blob)) {
      const Spot axis = std::polar(blob.scale, direction);
      found[i].push_back({onto(blob.place), onto.step_at(0, axis), onto.step_at(0, axis * Spot(0, 1)),
                          blob.response < 0, descriptor_of(blob, axis)});
    }
  });
  std::vector<Keypoint> keypoints;
  for (const std::vector<Keypoint>& some : found) std::ranges::copy(some, std::back_inserter(keypoints));
  return keypoints;
}

std::vector<Keypoint> tilted_keypoints_of(const Raster& picture, const Transform& to_frame) {
  std::vector<std::vector<Keypoint>> views(tilt_directions);
  const Raster smooth = blurred(picture, 1);
  parallel_for(tilt_directions, [&](int i) {
    const Transform view =
        Transform::affine(1 / tilt, {0, 1}, 0)
            .after(Transform::taking(0, 0, std::polar(1.0, 180 * degree * i / tilt_directions)));
    // Skips views in which a long, thin picture would fill little of its rotated bounds.
    if (const Rect bounds = view.bounds_of(picture.bounds()); bounds.area() < 4 * picture.bounds().area())
      views[i] = keypoints_of(resampled(smooth, view.inverse(), bounds), to_frame.after(view.inverse()));
  });
  std::vector<Keypoint> keypoints;
  for (const std::vector<Keypoint>& some : views) std::ranges::copy(some, std::back_inserter(keypoints));
  return keypoints;
}

}  // namespace correlate::registration
