#pragma once

#include "filters/align/align_command.h"
#include "worker/document.h"
#include "worker/reporter.h"

namespace correlate::gimp {

// The pages of an order's files as the layers of one image, the first lowest. The image has the reference's
// size. If it is to be saved, it has the reference's colour profile too; else each layer keeps its numbers.
class FileStack {
 public:
  struct Entry {
    std::size_t file = 0;
    int page = 0;  // from 1, or 0 if the file has only one
    int layer = host::none;
    host::Image format{};
    AlignReport::Outcome outcome{host::none, nullptr, {0, 0, 0, 1, 1}, Transform().matrix(), 0};
    std::string error{};
    std::unique_ptr<GimpMetadata, void (*)(gpointer)> metadata{nullptr, g_object_unref};
    std::unique_ptr<GimpColorProfile, void (*)(gpointer)> profile{nullptr,
                                                                  g_object_unref};  // if it was put aside
  };

  // Refuses too few pages, or another number than the order has transforms for.
  FileStack(const Order& order, const Reporter& reporter);

  // Gives `work` a call on all the layers. What it throws is the error of every page that has none yet.
  void process(const std::function<void(Call)>& work);
  void record(const AlignReport& report);
  // A line for each page. `output` is asked for those without an error, and may return no name.
  void report(const std::function<std::string(const Entry&)>& output) const;

  [[nodiscard]] int image() const { return image_.value().id(); }
  [[nodiscard]] const Entry& operator[](std::size_t index) const { return entries_[index]; }
  [[nodiscard]] const Entry& reference() const { return entries_[reference_]; }
  [[nodiscard]] std::string name_of(const Entry& entry) const;

 private:
  std::vector<std::optional<Document>> open_files();
  void load(std::size_t index, std::optional<Document>& document);
  void widen_for(const host::Image& file) const;
  void note_changes(const Picture& picture, const Entry& entry) const;

  const Order& order_;
  const Reporter& reporter_;
  std::optional<OwnedImage> image_;
  std::size_t reference_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace correlate::gimp
