#pragma once

#include <filesystem>
#include <set>

#include "worker/reporter.h"

namespace correlate::gimp {

// A file appears whole or not at all; until then its name starts with the reporter's token.
void save_atomically(int image, const std::string& path, const Reporter& reporter);

// Writes the pictures of an order's output folder. Each is marked with a hash of its source's path, so that
// runs at any time and on any host can tell their own output from another source's.
class OutputFiles {
 public:
  OutputFiles(const Order& order, const Reporter& reporter);

  // Returns the path. `page` is counted from 1, and is 0 for a file that has only one.
  std::string write(int image, std::size_t file, int page);

 private:
  const Order& order_;
  const Reporter& reporter_;
  std::set<std::filesystem::path> taken_;  // the inputs, and what this run has written
};

}  // namespace correlate::gimp
