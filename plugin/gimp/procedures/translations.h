#pragma once

#include <optional>
#include <string>

namespace correlate::gimp {

// Binds the catalogues in the "locale" folder beside the program, and returns that folder if it is there.
std::optional<std::string> bind_translations(const char* program);

}  // namespace correlate::gimp
