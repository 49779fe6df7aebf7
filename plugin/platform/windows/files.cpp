#include "platform/files.h"

#include "platform/windows/api.h"

namespace correlate {

// An open file cannot be removed, so this asks for that to be done when it is closed.
std::FILE* open_transient_file(const std::filesystem::path& path) {
  return _wfopen(path.c_str(), L"w+bTDN");
}

std::error_code put_in_place(const std::filesystem::path& draft, const std::filesystem::path& path) {
  bool done = false;
  if (GetFileAttributesW(path.c_str()) == INVALID_FILE_ATTRIBUTES) {
    done = MoveFileExW(draft.c_str(), path.c_str(), 0) != FALSE;
  } else {
    HANDLE file = CreateFileW(draft.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_EXISTING, 0, nullptr);
    const bool stored = FlushFileBuffers(file) != FALSE;
    CloseHandle(file);
    done = stored && ReplaceFileW(path.c_str(), draft.c_str(), nullptr, REPLACEFILE_IGNORE_MERGE_ERRORS,
                                  nullptr, nullptr) != FALSE;
  }
  return {done ? 0 : static_cast<int>(GetLastError()), std::system_category()};
}

// Links are for administrators. A copy of a read-only file could not be removed.
void make_alias(const std::filesystem::path& file, const std::filesystem::path& alias) {
  if (CopyFileW(file.c_str(), alias.c_str(), TRUE) == FALSE)
    throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), file.string());
  SetFileAttributesW(alias.c_str(), FILE_ATTRIBUTE_TEMPORARY);
}

// This is what unlocking does to pages that were never locked.
void release_mapped_pages(std::span<char> file) {
  VirtualUnlock(file.data(), file.size());
}

}  // namespace correlate
