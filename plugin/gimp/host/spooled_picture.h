#pragma once

#include <vector>

#include "geometry/rect.h"
#include "host/spool.h"

namespace correlate::gimp {

// A picture that goes into a spool tile by tile, and comes out in strips. Where there is no tile, it is 0.
class SpooledPicture {
 public:
  SpooledPicture(Spool& spool, std::size_t pixel_bytes) : spool_(&spool), pixel_bytes_(pixel_bytes) {}

  void add(const Rect& tile, const std::byte* pixels);
  void read(const Rect& strip, std::byte* pixels) const;

 private:
  Spool* spool_;
  std::size_t pixel_bytes_;
  std::vector<std::pair<Rect, std::size_t>> tiles_;
};

}  // namespace correlate::gimp
