#pragma once

#include <functional>
#include <optional>
#include <span>

#include "host/call.h"
#include "host/images.h"
#include "image/encoding.h"
#include "image/layer.h"
#include "platform/host_memory.h"

namespace correlate::gimp {

// A drawable as the user sees it, in the encoding of some image.
class Source {
 public:
  // Where filters or a conversion must be applied, that is done on a copy in a scratch image.
  Source(const host::Drawable& drawable, int encoding_image);

  // On the canvas; a filter can make them larger than the drawable's own.
  [[nodiscard]] const Rect& bounds() const { return pixels_.bounds; }
  // `area` is on the canvas.
  [[nodiscard]] Layer read(const Rect& area, const RowsMoved& moved,
                           Allocator allocator = allocate_pages) const;

 private:
  std::optional<OwnedImage> scratch_;
  host::Drawable pixels_;
  std::optional<host::Drawable> mask_;
};

// How its stored colours stand for light.
Encoding encoding_of(int image);

// The bytes that reading `area` of a drawable takes. For any thread.
std::size_t bytes_to_read(const host::Drawable& drawable, Size area);

// For both, `area` is on the canvas.
Samples read_samples(const host::Drawable& drawable, const Rect& area, const RowsMoved& moved,
                     Allocator allocator = allocate_pages);
Samples read_selection(int image, const Rect& area, const RowsMoved& moved);

// Fills a drawable strip by strip with what `paint` makes, on any thread: samples of the drawable's own type.
// If only some parts are `needed`, the rest may stay as it is.
void write_samples(const host::Drawable& drawable, const std::function<void(const Rect&, std::byte*)>& paint,
                   const RowsMoved& moved, std::optional<std::span<const Rect>> needed = {});

}  // namespace correlate::gimp
