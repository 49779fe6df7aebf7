#pragma once

#include "image/raster.h"

// What the measure `edges` compares. A direction is the vector of twice the gradient's angle, which is the
// same whichever side is lighter. Its length is 1 at a clear edge, and 0 where the picture is flat.
namespace correlate {

// A pattern's directions are stored in 8 bits, about this value and with this length.
constexpr int direction_zero = 128, direction_unit = 127;
// In a picture whose contrast is about 1, a slope of this much a pixel counts half.
constexpr float faint_slope = 2.0F / 255;

// Of Sobel's gradients, averaged over the channels: gx² − gy², 2 gx gy and gx² + gy², in `area` of the
// picture. Transparency has edges too, and a pixel has weight if any around it has.
Raster structure_tensor(const Raster& picture, const Rect& area);

// The directions in `area` of a scene. kernels/directions.cl makes the same.
Raster scene_directions(const Raster& picture, const Rect& area);
// A layer of a pattern's two channels of directions, with their weights.
SharedLayer direction_layer(const Raster& directions);
// Those in `area` of such a layer.
Raster stored_directions(const PreparedLayer& layer, const Rect& area);

// The mean of the dot products, by the weights of `directions`.
double mean_product(const Raster& directions, const Raster& others);

// The edges of a pattern: those of its colours and, unless it looks like a photograph, those of its alpha.
class EdgePattern {
 public:
  EdgePattern(const PreparedLayer& pattern, const PreparedLayer& scene, int channels);

  // What brings the values of both layers to a contrast of about 1.
  [[nodiscard]] double gain() const { return gain_; }
  // Strong edges weigh most, and each orientation about as much as the one across it.
  [[nodiscard]] Raster directions(int level) const;
  // With its top left corner at (0, 0).
  [[nodiscard]] EdgePattern cropped(const Rect& area) const;

 private:
  Raster colours_;  // weighted by the alpha
  Raster selection_;
  Rect bounds_;  // of the pixels with weight
  double gain_ = 1;
  float heaviest_ = 1, silhouette_ = 0;  // the largest alpha, and the contrast that its edges are given
};

}  // namespace correlate
