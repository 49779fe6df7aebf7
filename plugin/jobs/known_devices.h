#pragma once

#include <string>

#include "correlate/dispatcher.h"
#include "jobs/parameters.h"

namespace correlate::jobs {

// As it was when this process began.
GpuState gpu_state();

// Listed once, on first use, which can take half a second; and again to retry drivers in quarantine.
isolated::Inventory known_devices(isolated::Quarantine quarantine = isolated::Quarantine::respect,
                                  const Control& control = {});

// A sentence for each driver whose devices are missing from that list.
std::string missing_drivers_note();

// If the remembered device is gone, makes it "auto" and returns a sentence that says so.
std::string replace_lost_device(Values& values);

}  // namespace correlate::jobs
