#pragma once

#include <string>
#include <vector>

namespace correlate::gimp {

// What must be known of a file before GIMP opens it.
enum class FileKind { other, png, tiff, gif, paged };

// By its content. Refuses a PNG, JPEG or BMP that is cut short, of which GIMP would open what there is.
FileKind checked_kind(const std::string& path);

// What becomes of a frame of a GIF once it has been shown.
enum class Disposal { kept, cleared, undone };
// Refuses a GIF that is cut short.
std::vector<Disposal> gif_disposals(const std::string& path);

const char* cut_short_message();

}  // namespace correlate::gimp
