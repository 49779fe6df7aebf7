#pragma once

#include <vector>

#include "geometry/rotation.h"
#include "geometry/transform.h"

namespace correlate {

enum class Projection { rectilinear, cylindrical, equirectangular, mercator, stereographic };

// The picture onto which a projection lays all directions, with straight ahead in its middle. Most
// projections would need an endless one, so it ends where they have stretched the scene many times over.
class Surface {
 public:
  // `focal` is its pixels per radian in the middle.
  Surface(Projection projection, double focal);

  [[nodiscard]] Projection projection() const { return projection_; }
  [[nodiscard]] const Rect& bounds() const { return bounds_; }
  // Whether its width is a full turn, so that its left and right ends join.
  [[nodiscard]] bool wraps() const {
    return projection_ != Projection::rectilinear && projection_ != Projection::stereographic;
  }

  [[nodiscard]] Ray ray_of(Spot point) const;
  // On the edge for a ray that lies beyond it.
  [[nodiscard]] Spot point_of(const Ray& ray) const;

  // A direction that is torn open, and the part of the surface that it becomes.
  struct Pole {
    Ray ray;
    Rect part;
  };
  [[nodiscard]] std::vector<Pole> poles() const;

 private:
  Projection projection_;
  double scale_;
  Rect bounds_;
};

}  // namespace correlate
