#include "filters/commands.h"

#include <libgimp/gimp.h>

#include "filters/align/align_command.h"
#include "filters/find/find_command.h"
#include "filters/map/map_command.h"
#include "filters/merge/merge_command.h"
#include "filters/retouch/graft_filter.h"
#include "filters/retouch/replace_filter.h"
#include "filters/retouch/tile_filter.h"
#include "jobs/known_devices.h"
#include "jobs/procedures.h"
#include "jobs/wording.h"

namespace correlate::gimp {
namespace {

Values list_devices() {
  std::vector<std::string> names, details;
  for (const device::Device& device : known_devices().devices) {
    names.push_back(valid_text(device.name));
    details.push_back(describe(device));
  }
  if (const std::string note = missing_drivers_note(); !note.empty()) gimp_message(valid_text(note).c_str());
  return {{"names", names}, {"details", details}};
}

}  // namespace

Values run_command(const Procedure& procedure, Call call, EngineTask& engine) {
  if (procedure.name == devices_name) return list_devices();
  if (call.mode == RunMode::repeated)
    if (const std::string note = replace_lost_device(call.arguments); !note.empty())
      gimp_message(note.c_str());
  const std::map<std::string_view, decltype(&correlation_map)> commands{
      {map_name, correlation_map},      {find_name, find_in_layer},     {align_name, align_by_content},
      {register_name, register_layers}, {merge_name, merge_in_image},   {stitch_name, merge_in_image},
      {replace_name, replace_in_layer}, {graft_name, graft_into_layer}, {tile_name, tile_from_layer}};
  return commands.at(procedure.name)(procedure, call, engine);
}

}  // namespace correlate::gimp
