#pragma once

#include <span>
#include <string_view>

#include "common/parameters.h"
#include "common/wording.h"

namespace correlate::gimp {

constexpr const char* parent_menu = "<Image>/Filters";
constexpr const char* own_menu = N_("Correlate");
constexpr const char* authors = "The gimp-correlate authors";
constexpr const char* year = "2026";

std::span<const Procedure> procedures();
const Procedure& find_procedure(std::string_view name);

}  // namespace correlate::gimp
