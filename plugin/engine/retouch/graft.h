#pragma once

#include "align/align.h"
#include "resample/warp_layer.h"
#include "retouch/changes.h"

namespace correlate::retouch {

struct GraftOptions {
  bool finds_changes = false;           // within the selection if there is one; otherwise it takes that
  std::optional<align::Motion> motion;  // none for where the source lies
  bool matches_colours = true;
};

// Part of a source, to be laid over a target. All is in the target's coordinates.
struct Graft {
  // The source in `area`, as samples of the target's type with alpha.
  void render(device::Context& context, const Rect& area, const Encoding& encoding, const BandSink& sink,
              const Control& control) const;
  [[nodiscard]] Rect bounds() const { return pairing.overlap(); }
  // The mask of `area`, halved `level` times, as a picture.
  [[nodiscard]] Raster mask_in(const Rect& area, int level = 0) const;

  Pairing pairing;
  Recolouring recolouring{};
  Overlay mask{};
};

// The one channel of `selection` says how far each pixel is selected. None if the source cannot be aligned,
// or does not reach the selection.
std::optional<Graft> plan_graft(Correlator& correlator, const Pairing& as_they_lie,
                                const std::optional<Raster>& selection, const GraftOptions& options,
                                const Control& control);

}  // namespace correlate::retouch
