#pragma once

#include <functional>

#include "command/file_names.h"
#include "command/libvips.h"

namespace correlate::command {

struct Encoder {
  FileFormat format;  // not XCF
  int quality = 0;    // of a JPEG
  bool compressed = true;
  std::string seal{};
  // Told of what the format cannot hold.
  std::function<void(const std::string&)> note = [](const std::string&) {};

  // The bytes of a file, with the picture's profile, resolution and metadata.
  Bytes operator()(Picture picture) const;
};

}  // namespace correlate::command
