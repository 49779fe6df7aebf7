#pragma once

#include "jobs/engine_task.h"
#include "jobs/parameters.h"
#include "jobs/text.h"

namespace correlate::gimp {

using namespace jobs;

enum class RunMode { interactive, repeated, scripted };

// A match that the user has clicked in a preview, as a row of Find's results.
struct Pick {
  std::array<double, 5> row;
  bool wanted;
  bool operator==(const Pick&) const = default;
};

struct Call {
  RunMode mode = RunMode::scripted;
  int image = -1;
  std::vector<int> drawables;
  Values arguments;
  std::vector<Pick> picks{};  // the latest last
};

// Tells the jobs where this program is. Returns the folder of the translations, if that is there.
std::optional<std::string> find_own_folder();
// Of the pages that GIMP opens for help.
constexpr const char* help_domain = "urn:gimp-correlate:help";
std::string help_uri();

// GIMP's progress bar and its messages.
Listener gimp_listener();

}  // namespace correlate::gimp
