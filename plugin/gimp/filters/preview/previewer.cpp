#include "filters/preview/previewer.h"

#include "filters/align/align_preview.h"
#include "filters/find/find_preview.h"
#include "filters/map/map_preview.h"
#include "filters/merge/merge_preview.h"
#include "filters/retouch/graft_filter.h"
#include "filters/retouch/tile_filter.h"
#include "jobs/procedures.h"

namespace correlate::gimp {

Previewer previewer_for(const Procedure& procedure, Errands& errands) {
  if (procedure.name == align_name) return align_previewer(procedure, errands);
  if (procedure.name == merge_name || procedure.name == stitch_name)
    return merge_previewer(procedure, errands);
  if (procedure.name == graft_name) return graft_previewer(procedure);
  if (procedure.name == tile_name) return tile_previewer(procedure);
  return procedure.name == map_name ? map_previewer(procedure) : find_previewer(procedure);
}

}  // namespace correlate::gimp
