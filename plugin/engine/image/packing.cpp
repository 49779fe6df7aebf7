#include "image/packing.h"

namespace correlate {

void pack(const Raster& raster, int components, SampleType type, std::byte* samples) {
  const Rect& all = raster.bounds();
  with_sample_type(type, [&]<typename Sample>(Sample) {
    // For small integers this is several times as quick as to_sample, and as exact.
    const auto sample = [](float value) {
      if constexpr (std::is_integral_v<Sample> && sizeof(Sample) <= 2) {
        const float rounded_up =
            std::min(std::max(value, 0.0F), 1.0F) * std::numeric_limits<Sample>::max() + 0.5F;
        return static_cast<Sample>(rounded_up);
      } else {
        return to_sample<Sample>(value);
      }
    };
    for_each_row(all, [&](int y) {
      Sample* row = reinterpret_cast<Sample*>(samples) + all.index_of(all.x, y) * components;
      for (int c = 0; c < components; ++c) {
        const bool alpha = components % 2 == 0 && c == components - 1;
        if (alpha && !raster.weighted()) {
          for (int x = 0; x < all.width; ++x) row[x * components + c] = sample(1);
          continue;
        }
        const float* values = raster.row(alpha ? raster.channels() : c % raster.channels(), y).data();
        for (int x = 0; x < all.width; ++x) row[x * components + c] = sample(values[x]);
      }
    });
  });
}

}  // namespace correlate
