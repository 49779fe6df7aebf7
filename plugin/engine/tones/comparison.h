// Whether two frames show the same thing at a place, in units of the noise.
#pragma once

#include "image/raster.h"
#include "tones/model.h"

namespace correlate::tones {

// A picture's tones in a common exposure, with how well each is known.
class Tones {
 public:
  // Of `area`. `gains` has a channel for each colour. `grain` is a standard deviation that the picture has
  // beyond the model's noise. It is so many levels `finer` than those that the model was fitted to.
  Tones(const Raster& picture, const Rect& area, const Raster& gains, const Model& model, float grain = 0,
        int finer = 0);

  [[nodiscard]] const Rect& bounds() const { return planes_.bounds(); }
  [[nodiscard]] float at(int colour, Point pixel) const { return *planes_.at(colour, pixel.x, pixel.y); }
  // 0 where the tone is only a lower bound, since the value is clipped.
  [[nodiscard]] float deviation_at(int colour, Point pixel) const {
    return std::max(*planes_.at(colours_ + colour, pixel.x, pixel.y), 0.0F);
  }

  // The square of the difference in standard deviations, in the colour that differs most. `slack` is a
  // further deviation, as a share of the tone.
  [[nodiscard]] float disagreement(const Tones& other, Point pixel, float slack = 0) const;
  // The same for a row of the bounds, which the two share.
  void disagreements(const Tones& other, int y, float slack, float* row) const;

 private:
  int colours_;
  // The tones; their standard deviations, negative where clipped; and the deviation at an edge.
  Raster planes_;
};

// The standard deviation of the noise from pixel to pixel, judged by the plainer parts.
float grain_of(const Raster& picture);

// A raster that has one colour throughout. Further channels repeat it.
Raster uniform(const Rect& area, int colours, const Colour& colour);

}  // namespace correlate::tones
