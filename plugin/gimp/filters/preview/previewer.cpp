#include "filters/preview/previewer.h"

#include "filters/align/align_preview.h"
#include "filters/find/find_preview.h"
#include "filters/map/map_preview.h"
#include "filters/merge/merge_preview.h"
#include "jobs/procedures.h"

namespace correlate::gimp {

Previewer previewer_for(const Procedure& procedure, Errands& errands) {
  if (procedure.name == align_name) return align_previewer(procedure, errands);
  if (procedure.name == merge_name || procedure.name == stitch_name)
    return merge_previewer(procedure, errands);
  return procedure.name == find_name ? find_previewer(procedure) : map_previewer(procedure);
}

}  // namespace correlate::gimp
