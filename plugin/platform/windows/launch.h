#pragma once

#include "platform/process.h"
#include "platform/windows/api.h"

namespace correlate::windows {

// Starts a program without a window, and hands it `input`, which is closed here. `more` is added to the
// environment. Returns the process, or throws std::system_error.
HANDLE launch(const std::filesystem::path& program, const std::wstring& arguments, HANDLE input,
              const Environment& more);

std::filesystem::path system_folder();

}  // namespace correlate::windows
