#pragma once

#include <span>
#include <string_view>

#include "common/parameters.h"

namespace correlate::gimp {

constexpr const char* menu_path = "<Image>/Filters/Correlate";
constexpr const char* authors = "The gimp-correlate authors";
constexpr const char* year = "2026";

std::span<const Procedure> procedures();
const Procedure& find_procedure(std::string_view name);

}  // namespace correlate::gimp
