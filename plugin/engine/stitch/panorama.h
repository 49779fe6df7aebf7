#pragma once

#include <vector>

#include "geometry/warp.h"

namespace correlate::stitch {

// A layer as a frame of a turning camera.
struct Shot {
  Size size;
  Warp correction;  // from its pixels to the camera's
  Camera camera;
  double pixel = 1;  // the size of the camera's pixels in its own
  double brightness = 0;

  [[nodiscard]] double focal() const { return camera.lens.focal * pixel; }
};

// How a user wants to see a panorama.
struct Outlook {
  std::optional<Projection> projection{};  // none for the one that suits the field
  Angles turn{};
  bool operator==(const Outlook&) const = default;
};

// A panorama on a surface.
struct Projected {
  Surface surface;
  Rotation view;            // from the surface's rays to the levelled ones
  std::vector<Warp> warps;  // of each layer that has a shot, from its own pixels to the surface's
  Rect area;                // that they cover

  [[nodiscard]] bool is_full_turn() const { return surface.wraps() && area.width == surface.bounds().width; }
  // Whether some of the scene lies beyond the surface's edges.
  [[nodiscard]] bool is_cut_off() const;
};

// Levelled cameras. Nothing in it depends on the projection.
struct Panorama {
  // Turns the given layer to the middle. Without one, it turns the scene's middle there, and chooses the
  // reference.
  void centre(std::optional<int> given);
  [[nodiscard]] Projected projected(const Outlook& outlook) const;

  std::vector<std::optional<Shot>> shots;  // of each layer that has a place
  int reference = 0;
};

}  // namespace correlate::stitch
