#pragma once

#include "core/error.h"
#include "device/device.h"
#include "jobs/text.h"

namespace correlate::jobs {

// Puts the exception being handled into the user's words.
Refusal current_refusal();
Refusal refusal_for(const Error& error);

const char* describe(Phase phase, const char* working);
std::string describe(const device::Device& device);
// What went wrong with a device, without a remedy.
std::string device_trouble(const Error& error);

}  // namespace correlate::jobs
