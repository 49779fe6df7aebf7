#pragma once

#include "retouch/overlay.h"

namespace correlate::retouch {

// Part of a picture, without weights, and the mask of its pixels that are opaque and in no hole.
struct View {
  Raster picture, known;
};

// A scene with holes, as far as they have been filled.
class Ground {
 public:
  explicit Ground(const PreparedLayer& scene) : overlay(scene.layer().colours()), scene_(scene) {}

  [[nodiscard]] Rect rect() const { return scene_.layer().rect(); }
  // Returns its number.
  int open(const Raster& mask);
  void close(int hole) { is_open_[hole] = false; }
  [[nodiscard]] const Raster& mask_of(int hole) const { return holes_[hole]; }
  // `area` is within the scene, at full size. A reduced pixel is known only if all of it is.
  [[nodiscard]] View view(const Rect& area, int level = 0) const;

  Overlay overlay;

 private:
  const PreparedLayer& scene_;
  Pieces holes_;
  std::vector<bool> is_open_;
};

}  // namespace correlate::retouch
