#pragma once

#include <optional>
#include <string>

#include "device/isolated/drivers.h"

namespace correlate::jobs {

// Tells where the plug-in is, before any other thread runs. Its folder has the translations, in "locale", and
// the program that hosts the drivers. Returns the translations' folder, if that is there.
std::optional<std::string> set_plug_in_folder(const char* folder);
const isolated::Setup& opencl_setup();

}  // namespace correlate::jobs
