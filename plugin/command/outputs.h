#pragma once

#include <filesystem>
#include <set>

#include "command/document.h"
#include "command/headless_gimp.h"
#include "command/request.h"
#include "command/seal.h"
#include "jobs/progress.h"

namespace correlate::command {

// A whole file on the disk, which only lacks its name. Calling it gives it that, and returns the path.
using Draft = std::function<std::string()>;

// One picture, or the layers of an XCF file.
using Product = std::variant<Picture, XcfImage>;

// The files that a run writes. One is replaced only if the command wrote it, nobody has changed it since,
// and it is no input; in an output folder, only if it was made of the same source.
class Outputs {
 public:
  // Refuses a file for --save that may not be replaced.
  Outputs(const Request& request, HeadlessGimp& gimp, Listener listener);

  // For when nothing else can turn out to be wrong usage.
  void make_folders() const;

  // For any thread. This writes the file of --save. The name is for a picture's layer in an XCF.
  [[nodiscard]] Draft save(const Product& product, const std::string& layer_name = {}) const;
  // `page` is counted from 0.
  [[nodiscard]] Draft put_in_folder(const Product& product, std::size_t file, const Document& source,
                                    int page) const;

 private:
  [[nodiscard]] Bytes encoded(const Product& product, const std::string& path, const std::string& layer_name,
                              const Seal& seal) const;
  // Why the file of --save may not be replaced; empty if it may.
  [[nodiscard]] std::string obstacle_to_saving() const;

  const Request& request_;
  HeadlessGimp& gimp_;
  Listener listener_;
  std::string product_;
  std::set<std::filesystem::path> inputs_;
};

}  // namespace correlate::command
