#pragma once

#include "geometry/transform.h"
#include "retouch/colour_range.h"
#include "retouch/ground.h"

namespace correlate::retouch {

// A hole with its surroundings.
struct Site {
  Site(const Ground& ground, int hole, const ColourRange& along_rim);
  // The bounds of the site around a hole that has these.
  static Rect box_around(const Rect& hole, const Rect& scene);

  Rect box;
  Raster hole;      // a mask with those bounds
  Raster nearness;  // 1 beside the hole, and less further out
  View around;
  ColourRange colours;  // along the rim of the whole hole, of which this may be a piece
  int level;            // at which it is searched for, and cut
};

// A part of the scene that could fill a site.
struct Donor {
  // It brings no thing of its own, is about as rough as the surroundings, and does not grossly differ from
  // them.
  [[nodiscard]] bool is_plausible(const Site& site) const;

  Transform pose;  // from the site to it
  Rect suits;      // the part of the site that it was chosen for
  // The variance of its differences from the surroundings there, since a membrane takes out their mean.
  double misfit = 0;
  double strength = 1;  // of its texture, over theirs
  double foreign = 0;   // the share of the hole in which it has colours that the hole's rim lacks
};

// Lays donors on part of a site's surroundings, at full size.
class DonorFit {
 public:
  DonorFit(const Ground& ground, const Site& site, const Rect& part);

  // The best shift by whole pixels within a cell of `offset`.
  [[nodiscard]] Donor shifted(Point offset) const;
  // Turned and stretched a little, so that a curve or a slanted wall goes on in line. That softens the grain,
  // so it stays as it is unless it then fits far better.
  [[nodiscard]] Donor stretched(const Donor& donor) const;

 private:
  [[nodiscard]] double misfit_of(const Raster& picture, const Transform& pose) const;
  [[nodiscard]] double roughness_of(const Raster& picture, const Transform& pose) const;
  [[nodiscard]] double foreign_share(const Raster& picture, const Transform& pose) const;

  const Ground& ground_;
  const Site& site_;
  Rect part_;
  std::vector<Spot> points_;  // of the surroundings, and denser near the hole
  std::vector<tones::Colour> colours_;
  std::vector<Spot> inside_;  // of the hole
  double roughness_;
};

}  // namespace correlate::retouch
