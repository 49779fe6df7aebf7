// A picture in which each place is from one frame. The frames are matched in tone, and cut where they agree.
#pragma once

#include "blend/labelling.h"
#include "merge/thumbnails.h"
#include "merge/wrapping.h"
#include "tones/comparison.h"

namespace correlate::merge {

class Patchwork {
 public:
  // The canvas gets at most so many `cells`.
  Patchwork(Plan& plan, std::size_t cells, bool side_by_side, const Pacing& pacing);

  // Gives each cell to a frame, at the least sum of the seams' costs and these.
  void cut(const std::function<float(int frame, Point)>& cost, const Control& control);
  // Calls `visit` for each cell that has a frame.
  void for_each_cell(const std::function<void(int frame, Point)>& visit) const;
  // Multiplies all the frames' tones by a factor for each cell of the canvas.
  void expose(const Raster& factors);
  // Passes the result's tones through a curve.
  void render(const std::function<float(float)>& curve) { plan_.response = model.response.rendering(curve); }
  // Gives the plan its guides and gains.
  void join(const Pacing& pacing);

  const Thumbnails thumbnails;
  const tones::Model model;
  const Rect canvas;
  const int side;  // the shorter one of a frame, in cells
  const Wrapping wrapping;
  std::vector<Raster> gains;        // of each frame, as Guidance has them
  std::vector<tones::Tones> tones;  // with those gains, before `expose`

 private:
  // Takes out what the model leaves of the differences across the seams. Returns the logarithm of the largest
  // correction.
  float hide_seams(const Pacing& pacing);
  [[nodiscard]] Raster guide_for(int index) const;
  void keep_whites(int index);
  // The logarithm of the tone that a frame would give the result.
  [[nodiscard]] float log_tone_at(int index, int colour, Point at) const;
  [[nodiscard]] Raster ratios_at_seams(int index, const Raster& owned) const;

  Plan& plan_;
  std::vector<Raster> interiors_;  // the least weight around each cell
  blend::Labelling owners_;
};

}  // namespace correlate::merge
