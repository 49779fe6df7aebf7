#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "command/libvips.h"

namespace correlate::command {

std::uint64_t hash_of(std::string_view bytes);

// A line of text in the metadata of each output. It tells what the file was made of, and ends in a hash of
// the whole file, so that any later run, on any host, knows the file as the command's own and unchanged.
struct Seal {
  std::string product;       // "map", "aligned" or "merged"
  std::uint64_t source = 0;  // the identity of the input; 0 for a file that --save names
  bool operator==(const Seal&) const = default;

  // With zeros for the hash.
  [[nodiscard]] std::string text() const;
  // Fills in the hash, in a finished file that has that text.
  void close(const Bytes& file) const;
};

// None if the file has none, or cannot be read.
std::optional<Seal> seal_in(const std::string& path);
// The same, and none if anything in the file has changed since.
std::optional<Seal> intact_seal_in(const std::string& path);

}  // namespace correlate::command
