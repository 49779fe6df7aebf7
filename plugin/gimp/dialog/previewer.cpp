#include "dialog/previewer.h"

#include "common/procedures.h"
#include "dialog/align_preview.h"
#include "dialog/search_previews.h"

namespace correlate::gimp {

Previewer previewer_for(const Procedure& procedure) {
  if (procedure.name == align_name) return align_previewer(procedure);
  return procedure.name == find_name ? find_previewer(procedure) : map_previewer(procedure);
}

}  // namespace correlate::gimp
