#pragma once

#include <cstdlib>

#include "core/parallel.h"
#include "image/layer.h"

namespace correlate::jobs {

// A picture in memory that is put together from tiles. Where there is none, it is 0. Copies share the pixels.
class TileCollector {
 public:
  TileCollector(const Rect& area, int components, SampleType type)
      : area_(area),
        pixel_bytes_(components * sample_size(type)),
        memory_(static_cast<std::byte*>(std::calloc(area.area(), pixel_bytes_)), std::free),
        layer_{area.size(), components, {memory_, type}, {}, {}} {
    if (!memory_) throw std::bad_alloc();
  }

  // The tile may reach beyond the area.
  void add(const Rect& tile, const std::byte* samples) const {
    const Rect own = intersection(tile, area_);
    if (own.empty()) return;
    copy_rows(memory_.get() + area_.index_of(own.x, own.y) * pixel_bytes_, area_.width * pixel_bytes_,
              samples + tile.index_of(own.x, own.y) * pixel_bytes_, tile.width * pixel_bytes_,
              own.width * pixel_bytes_, own.height);
  }
  [[nodiscard]] const Layer& layer() const { return layer_; }

 private:
  Rect area_;
  std::size_t pixel_bytes_;
  std::shared_ptr<std::byte> memory_;
  Layer layer_;
};

}  // namespace correlate::jobs
