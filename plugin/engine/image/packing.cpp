#include "image/packing.h"

#include "image/lanes.h"

namespace correlate {
namespace {

// For small integers this is several times as quick as to_sample, and as exact.
template <typename Sample>
Sample packed_sample(float value) {
  if constexpr (std::is_integral_v<Sample> && sizeof(Sample) <= 2) {
    const float rounded_up =
        std::min(std::max(value, 0.0F), 1.0F) * std::numeric_limits<Sample>::max() + 0.5F;
    return static_cast<Sample>(static_cast<int>(rounded_up));
  } else if constexpr (std::is_same_v<Sample, float>) {
    return value;
  } else {
    return to_sample<Sample>(value);
  }
}

template <typename Sample, int components>
void interleave(std::array<const float*, 4> planes, int count, Sample* __restrict row) {
  for (int x = 0; x < count; ++x)
    for (int c = 0; c < components; ++c) row[x * components + c] = packed_sample<Sample>(planes[c][x]);
}

template <typename Sample, int components>
void pack_row(std::array<const float*, 4> planes, int count, Sample* row) {
  with_widest_lanes([&](auto) { interleave<Sample, components>(planes, count, row); });
}

}  // namespace

void pack(const Raster& raster, int components, SampleType type, std::byte* samples) {
  const Rect& all = raster.bounds();
  const std::vector<float> opaque(all.width, 1);
  with_sample_type(type, [&]<typename Sample>(Sample) {
    constexpr std::array packers{pack_row<Sample, 1>, pack_row<Sample, 2>, pack_row<Sample, 3>,
                                 pack_row<Sample, 4>};
    for_each_row(all, [&](int y) {
      std::array<const float*, 4> planes{};
      for (int c = 0; c < components; ++c) planes.at(c) = raster.row(c % raster.channels(), y).data();
      if (components % 2 == 0)
        planes.at(components - 1) =
            raster.weighted() ? raster.row(raster.channels(), y).data() : opaque.data();
      packers.at(components - 1)(planes, all.width,
                                 reinterpret_cast<Sample*>(samples) + all.index_of(all.x, y) * components);
    });
  });
}

}  // namespace correlate
