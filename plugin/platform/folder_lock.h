#pragma once

#include <filesystem>

namespace correlate {

// While it lasts, other processes wait for theirs. A file system without locks gives none.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int descriptor_;
};

}  // namespace correlate
