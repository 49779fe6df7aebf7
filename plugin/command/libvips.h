#pragma once

#include <span>
#include <vips/vips8>

#include "command/picture.h"
#include "platform/host_memory.h"

// Between libvips's pictures and the engine's.
namespace correlate::command {

using vips::VImage;

// The bytes of a file, or of one that is still to be written.
struct Bytes {
  std::shared_ptr<char> data;
  std::size_t size = 0;

  [[nodiscard]] std::string_view view() const { return {data.get(), size}; }
};
// They may be changed, which leaves the file as it is.
Bytes bytes_of_file(const std::string& path);

void start_libvips();
// libvips is built with the libraries that are at hand.
bool has_loader(const std::string& name);
// The first line of what libvips says of its last failure.
std::string libvips_trouble();

// It has the layer's memory, and must not outlast that.
VImage view_of(const Layer& layer);
// Computes a picture of one to four bands, whose samples are unsigned integers or floats.
Layer layer_of(const VImage& image, Allocator allocator = allocate_pages);
// Floats from 0 to 1 as the nearest samples of `type`.
VImage scaled_to(const VImage& shares, SampleType type);
SampleType sample_type_of(const VImage& image);

}  // namespace correlate::command
