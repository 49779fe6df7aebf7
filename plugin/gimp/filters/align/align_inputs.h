#pragma once

#include <span>

#include "host/call.h"
#include "host/host.h"
#include "host/pixel_transfer.h"
#include "jobs/align.h"

namespace correlate::gimp {

// What a call of Align means. Nothing has been read yet.
struct AlignInputs : AlignSettings {
  // Refuses a call that makes no sense.
  AlignInputs(const Procedure& procedure, const Call& call);

  // Whether aligning would find the same.
  [[nodiscard]] bool measures_as(const AlignInputs& other) const;
  // All but the way to read the layers.
  [[nodiscard]] align::Layers describe() const;
  // `area` is on the canvas.
  [[nodiscard]] Layer read(int index, const Rect& area, const RowsMoved& moved,
                           Allocator allocator = allocate_pages) const;
  // Fails if the user has since moved, resized, converted or removed the layer.
  void check_unchanged(int index) const;
  // Why GIMP would not make the move; null if it would.
  [[nodiscard]] const char* obstacle_to(const Move& move) const;

  std::vector<host::Drawable> layers;  // from the top of the stack down
  host::Image image;
  int reference = 0;
  std::optional<Rect> feature;  // on the canvas

 protected:
  using LeftOut = bool (*)(const host::Drawable& layer, std::span<const host::Drawable> meant);
  // Takes only the layers and the reference from the call. A reference that the call names is
  // never left out.
  AlignInputs(const Procedure& procedure, const Call& call, const AlignSettings& settings,
              const char* if_too_few, LeftOut is_left_out = nullptr);
};

}  // namespace correlate::gimp
