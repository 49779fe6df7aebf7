#include "host/spooled_picture.h"

#include <cstring>

namespace correlate::gimp {

void SpooledPicture::add(const Rect& tile, const std::byte* pixels) {
  tiles_.emplace_back(tile, spool_->append(pixels, tile.area() * pixel_bytes_));
}

void SpooledPicture::read(const Rect& strip, std::byte* pixels) const {
  std::memset(pixels, 0, strip.area() * pixel_bytes_);
  std::vector<std::byte> rows;
  for (const auto& [tile, offset] : tiles_) {
    const Rect part = intersection(tile, strip), held{tile.x, part.y, tile.width, part.height};
    if (part.empty()) continue;
    rows.resize(held.area() * pixel_bytes_);
    spool_->read(offset + tile.index_of(tile.x, part.y) * pixel_bytes_, rows.data(), rows.size());
    for (int y = part.y; y < part.bottom(); ++y)
      std::memcpy(pixels + strip.index_of(part.x, y) * pixel_bytes_,
                  &rows[held.index_of(part.x, y) * pixel_bytes_], part.width * pixel_bytes_);
  }
}

}  // namespace correlate::gimp
