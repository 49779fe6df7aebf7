#include "platform/folder_lock.h"

#include <fcntl.h>
#include <io.h>
#include <share.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>
#include <thread>

namespace correlate {

// Windows locks no folder, so this is a file that nobody may share, and that goes when it is closed.
FolderLock::FolderLock(const std::filesystem::path& folder) : descriptor_(-1) {
  const std::filesystem::path path = folder / ".gimp-correlate-lock";
  for (int tries = 0; tries < 200 && _wsopen_s(&descriptor_, path.c_str(), _O_CREAT | _O_TEMPORARY | _O_RDWR,
                                               _SH_DENYRW, _S_IWRITE) == EACCES;
       ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) _close(descriptor_);
}

}  // namespace correlate
