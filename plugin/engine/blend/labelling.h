// Which picture goes where: the labelling of Agarwala et al., Interactive Digital Photomontage. Seams, ghosts
// and passers-by differ only in their costs.
#pragma once

#include "core/control.h"
#include "image/raster.h"

namespace correlate::blend {

struct Costs {
  // For each label, what it costs at each pixel. Beyond its bounds, or at an infinite cost, it is not
  // allowed.
  std::vector<Raster> data;
  // Of two different labels at a pixel. A seam between them costs this at the pixels on both of its sides.
  std::function<float(int one, int other, Point)> seam;
  // Smaller differences in the data costs are gathered along each row until they come to this. It must be too
  // little to pay for a seam around one pixel. Each difference would otherwise need a path of its own through
  // the graph, which takes many times longer.
  float step = 0;
  bool wraps = false;  // whether the first column follows the last
};

struct Labelling {
  static constexpr int none = -1;
  [[nodiscard]] Point wrapped(Point pixel) const {
    if (wraps && (pixel.x < area.x || pixel.x >= area.right()))
      pixel.x = area.x + ((pixel.x - area.x) % area.width + area.width) % area.width;
    return pixel;
  }
  [[nodiscard]] int at(Point pixel) const {
    pixel = wrapped(pixel);
    return area.contains({pixel.x, pixel.y, 1, 1}) ? labels[area.index_of(pixel.x, pixel.y)] : none;
  }
  // 1 where it has this label, and else 0.
  [[nodiscard]] Raster mask_of(int label, const Rect& part) const;

  Rect area;
  std::vector<int> labels;
  bool wraps = false;
};

// Nearly the cheapest labelling, by alpha-expansion; for two labels, the cheapest.
Labelling cheapest_labelling(const Rect& area, const Costs& costs, const Control& control);

}  // namespace correlate::blend
