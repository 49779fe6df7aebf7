#pragma once

#include <string>

namespace correlate::gimp {

// What must be known of a file before GIMP opens it.
enum class FileKind { other, png, tiff, gif, paged };

// By its content. Refuses a PNG or JPEG that is cut short, of which GIMP would open what there is.
FileKind checked_kind(const std::string& path);

const char* cut_short_message();

}  // namespace correlate::gimp
