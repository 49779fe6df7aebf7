#pragma once

#include <span>
#include <string_view>

#include "jobs/parameters.h"
#include "jobs/text.h"

namespace correlate::jobs {

constexpr const char* parent_menu = "<Image>/Filters";
constexpr const char* own_menu = N_("Correlate");
constexpr const char* authors = "The gimp-correlate authors";
constexpr const char* year = "2026";

constexpr std::string_view map_name = "plug-in-correlate-map", find_name = "plug-in-correlate-find",
                           align_name = "plug-in-correlate-align",
                           register_name = "plug-in-correlate-register",
                           merge_name = "plug-in-correlate-merge", stitch_name = "plug-in-correlate-stitch",
                           replace_name = "plug-in-correlate-replace", graft_name = "plug-in-correlate-graft",
                           tile_name = "plug-in-correlate-tile", devices_name = "plug-in-correlate-devices";

// Where `edges` usually parts copies from chance, and where the other measures do.
constexpr double edges_threshold = 0.5, usual_threshold = 0.8;

std::span<const Procedure> procedures();
const Procedure& find_procedure(std::string_view name);

}  // namespace correlate::jobs
