#pragma once

#include "filters/align/align_command.h"
#include "handles.h"
#include "worker/files.h"

namespace correlate::gimp {

// An order's files as the layers of one image, the first lowest. The image has the reference's size and
// colour profile.
class FileStack {
 public:
  struct Entry {
    int layer = host::none;
    Size size;
    AlignReport::Outcome outcome{host::none, nullptr, {0, 0, 0, 1, 1}, Transform().matrix(), 0};
    std::string error;
    std::unique_ptr<GimpMetadata, void (*)(gpointer)> metadata{nullptr, g_object_unref};
  };

  FileStack(const Order& order, const Reporter& reporter);

  // Gives `work` a call on all the layers. What it throws is the error of every file that has none yet.
  void process(const std::function<void(Call)>& work);
  void record(const AlignReport& report);
  // A line for each file. `output` is asked for those without an error, and may return no name.
  void report(const std::function<std::string(std::size_t index)>& output) const;

  [[nodiscard]] int image() const { return image_.value().id(); }
  [[nodiscard]] const Entry& operator[](std::size_t index) const { return entries_[index]; }
  [[nodiscard]] const Entry& reference() const { return entries_[reference_]; }

 private:
  void load(std::size_t index);
  void widen_for(const host::Image& file);

  const Order& order_;
  const Reporter& reporter_;
  std::optional<OwnedImage> image_;
  std::size_t reference_;
  std::vector<Entry> entries_;
};

}  // namespace correlate::gimp
