#pragma once

#include <gio/gio.h>

#include <functional>
#include <mutex>

#include "command/libvips.h"

namespace correlate::command {

struct XcfLayer {
  std::string name;
  std::function<Picture()> pixels;  // in the image's colour space
  Point offset{};
  std::function<Layer()> mask{};  // grey, if it has one
  const char* mode = "NORMAL";    // as Script-Fu's LAYER-MODE constants end
};

struct XcfImage {
  Size size;
  Picture format;                // only its layer's size does not count
  std::vector<XcfLayer> layers;  // the lowest first
  std::string group{};           // the name of one that holds them all, if there is to be one
};

// GIMP, for the files that only it reads or writes. It is started when it is first needed, takes Script-Fu
// from a pipe, and quits when that is closed. Any thread may use it.
class HeadlessGimp {
 public:
  // Without `command`, GIMP is looked for.
  explicit HeadlessGimp(std::vector<std::string> command) : command_(std::move(command)) {}
  ~HeadlessGimp() { stop(); }
  HeadlessGimp(const HeadlessGimp&) = delete;
  HeadlessGimp& operator=(const HeadlessGimp&) = delete;

  // A file as it looks, or for a `layer` from 0 up, that layer alone.
  Bytes as_tiff(const std::string& path, int layer);
  // With `seal` as a parasite.
  Bytes as_xcf(const XcfImage& image, const std::string& seal);

 private:
  void start();
  void stop();
  // `failure` has a %s for GIMP's words.
  void run(const std::string& expression, const char* failure);

  std::vector<std::string> command_;
  std::mutex busy_;
  GSubprocess* process_ = nullptr;
  GDataInputStream* output_ = nullptr;
  std::string opened_;  // the file that GIMP has loaded
};

}  // namespace correlate::command
