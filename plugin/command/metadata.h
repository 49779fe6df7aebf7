#pragma once

#include <map>

#include "command/libvips.h"

// EXIF, IPTC and XMP, from an input to the pictures that are made of it.
namespace correlate::command {

enum class KeptMetadata {
  safe,  // without the place, serial numbers and owner
  all,
  none
};

// Without what describes the file's own pixels, such as its size, orientation and thumbnail. Null if there
// is nothing to keep, or it cannot be read.
std::shared_ptr<const Metadata> metadata_in(std::string_view file, KeptMetadata kept);

// A copy with these XMP properties, by Exiv2's keys. `metadata` may be null.
std::shared_ptr<const Metadata> with_properties(const Metadata* metadata,
                                                const std::map<std::string, std::string>& properties);

// With `seal` as a property, unless that is empty. `metadata` may be null.
std::string xmp_packet(const Metadata* metadata, const std::string& seal);
// A PNG, JPEG or classic TIFF with that packet and the rest added; libvips writes only some of it into each.
Bytes with_metadata(const Bytes& file, const Metadata* metadata, const std::string& xmp);

// In proportion to the light that the camera let in, by the time, aperture and sensitivity in a file's EXIF
// data.
std::optional<double> exposure_in(std::string_view file);

}  // namespace correlate::command
