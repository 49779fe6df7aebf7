#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "platform/host_memory.h"

namespace correlate::windows {

constexpr DWORD pipe_bytes = 1 << 16;

inline HANDLE native(Handle handle) {
  return reinterpret_cast<HANDLE>(handle);
}

inline Handle portable(HANDLE handle) {
  return reinterpret_cast<Handle>(handle);
}

}  // namespace correlate::windows
