// Preloaded into GIMP and its plug-ins. It kills a plug-in, as Cancel does, just before one of the calls
// below. The file that CORRELATE_TEST_CANCEL names holds the call's name, and how many of them go through
// first.
#include <dlfcn.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

void cancel_if_asked(const char* function) {
  static int seen = 0;
  std::string wanted;
  int passed = 0;
  const char* path = std::getenv("CORRELATE_TEST_CANCEL");
  if (path != nullptr && std::ifstream(path) >> wanted >> passed && wanted == function && seen++ == passed)
    static_cast<void>(std::raise(SIGKILL));
}

}  // namespace

// All of them take at most five integers or pointers, which are passed alike.
using Word = std::intptr_t;
#define INTERPOSE(function)                                                                     \
  extern "C" Word function(Word a, Word b, Word c, Word d, Word e) {                            \
    cancel_if_asked(#function);                                                                 \
    return reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))(a, b, c, d, e); \
  }

INTERPOSE(gimp_drawable_update)
INTERPOSE(gimp_image_insert_layer)
INTERPOSE(gimp_image_remove_channel)
INTERPOSE(gimp_image_resize)
INTERPOSE(gimp_image_undo_group_end)
INTERPOSE(gimp_layer_add_alpha)
INTERPOSE(gimp_layer_set_offsets)
