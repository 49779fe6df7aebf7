#include "platform/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace correlate {

std::FILE* open_transient_file(const std::filesystem::path& path) {
  std::FILE* file = std::fopen(path.c_str(), "w+b");
  if (file != nullptr) unlink(path.c_str());
  return file;
}

std::error_code put_in_place(const std::filesystem::path& draft, const std::filesystem::path& path) {
  std::error_code error;
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    const int descriptor = open(draft.c_str(), O_WRONLY | O_CLOEXEC);
    const bool same_group =
        fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, -1, old.st_gid) == 0;
    fchmod(descriptor, old.st_mode & (same_group ? 0777U : 0707U));
    if (fsync(descriptor) != 0 && errno != EINVAL) error.assign(errno, std::generic_category());
    close(descriptor);
  }
  if (!error) std::filesystem::rename(draft, path, error);
  return error;
}

void make_alias(const std::filesystem::path& file, const std::filesystem::path& alias) {
  std::filesystem::create_symlink(file, alias);
}

void release_mapped_pages(std::span<char> file) {
  madvise(file.data(), file.size(), MADV_DONTNEED);
}

}  // namespace correlate
