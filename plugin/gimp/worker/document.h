#pragma once

#include <memory>

#include "handles.h"
#include "host/images.h"
#include "worker/file_kind.h"
#include "worker/tiff_pages.h"

namespace correlate::gimp {

// A page as it looks, in one layer at (0, 0).
struct Picture {
  std::unique_ptr<OwnedImage> image;
  int layer = host::none;
  std::string change{};  // how its values differ from the file's
};

// An input file. One of a single page is not opened until that is asked for.
class Document {
 public:
  // Refuses a file that is missing or damaged.
  explicit Document(std::string path);

  [[nodiscard]] int pages() const;
  // Each once, counted from 0.
  Picture read(int page);

 private:
  void prepare_animation();
  Picture frame(int page);

  std::string path_;
  FileKind kind_;
  TiffContents tiff_;
  std::unique_ptr<OwnedImage> opened_;
  std::vector<int> frames_;  // its layers, if they are pages, in order
  std::vector<Disposal> disposals_;
  std::vector<int> erasers_;  // for each frame that is cleared, a layer that does it
};

}  // namespace correlate::gimp
