#include "jobs/installation.h"

#include "jobs/text.h"

namespace correlate::jobs {
namespace {

std::optional<isolated::Setup> setup;

}  // namespace

std::optional<std::string> set_plug_in_folder(const char* folder) {
  setup.emplace(
      isolated::Setup{std::filesystem::path(folder) / CORRELATE_DRIVER_HOST,
                      device::Cache(std::filesystem::path(g_get_user_cache_dir()) / "gimp-correlate"),
                      {},
                      std::filesystem::path(g_get_user_runtime_dir()) / "gimp-correlate-drivers"});
  const std::string catalogues = taken(g_build_filename(folder, "locale", nullptr));
  bindtextdomain(GETTEXT_PACKAGE, catalogues.c_str());
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  return g_file_test(catalogues.c_str(), G_FILE_TEST_IS_DIR) ? std::optional(catalogues) : std::nullopt;
}

const isolated::Setup& opencl_setup() {
  return setup.value();
}

}  // namespace correlate::jobs
