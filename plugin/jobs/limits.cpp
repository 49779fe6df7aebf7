#include "jobs/limits.h"

#include "jobs/text.h"
#include "platform/host_memory.h"

namespace correlate::jobs {

void check_size(Size size) {
  constexpr std::size_t most_pixels = 2'000'000'000;
  if (size.area() > most_pixels || std::max(size.width, size.height) > longest_side)
    fail(format(
        _("%d × %d pixels is too large: layers and maps may have at most %d megapixels, and %d pixels on a "
          "side. Crop or scale the layers."),
        size.width, size.height, static_cast<int>(most_pixels / 1'000'000), longest_side));
}

void check_memory(std::size_t bytes, std::optional<Size> result) {
  const std::size_t working = 100 * mebibyte, needed = bytes + working;
  if (const auto available = available_host_memory(); available && needed > *available)
    fail((result ? format(_("The result would be %d × %d pixels."), result->width, result->height) + ' '
                 : "") +
         format(_("These layers need %d MiB of memory, and %d MiB are free. Close other images and programs, "
                  "or crop "
                  "or scale the layers."),
                static_cast<int>(needed / mebibyte), static_cast<int>(*available / mebibyte)));
}

}  // namespace correlate::jobs
