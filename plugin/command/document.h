#pragma once

#include "command/libvips.h"
#include "command/metadata.h"
#include "command/tiff_tags.h"
#include "core/lazy.h"

namespace correlate::command {

class HeadlessGimp;

// An input file. Any thread may read its pages.
class Document {
 public:
  // Fails if the file is missing or damaged. Its pictures carry the metadata that `kept` allows.
  Document(std::string path, HeadlessGimp& gimp, KeptMetadata kept);

  [[nodiscard]] int pages() const { return pages_; }
  // Counted from 0; upright, and as it looks.
  [[nodiscard]] Picture read(int page, Allocator allocator = allocate_pages) const;
  // Tells a page apart from any other, and from that of another file that had the same path.
  [[nodiscard]] std::uint64_t identity(int page) const;

  // As exposure_in gives it; pages share their file's metadata, and so have none.
  [[nodiscard]] std::optional<double> exposure() const {
    return pages_ == 1 ? exposure_in(bytes_.view()) : std::nullopt;
  }

 private:
  // A picture that is not decoded yet, and the memory that it will be decoded from.
  struct Coded {
    VImage image;
    std::vector<Bytes> sources;
  };

  [[nodiscard]] Coded load(int page) const;
  [[nodiscard]] Coded load(const TiffPlane& plane) const;
  [[nodiscard]] Coded load_by_gimp(int layer) const;

  std::string path_;
  HeadlessGimp& gimp_;
  KeptMetadata kept_;
  Bytes bytes_;
  std::string loader_;  // libvips's name for it; empty if GIMP reads the file
  std::vector<TiffPage> tiff_;
  int pages_ = 1;
  Lazy<std::uint64_t> hash_;
};

}  // namespace correlate::command
