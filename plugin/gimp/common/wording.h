#pragma once

#include <glib/gi18n-lib.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "core/error.h"
#include "opencl/devices.h"

namespace correlate::gimp {

// An error in the user's words. It names the cause and what to do.
class Refusal : public std::runtime_error {
 public:
  enum class Kind { bad_call, failed, cancelled };
  Refusal(Kind why, const std::string& message) : std::runtime_error(message), kind(why) {}
  Kind kind;
};

// Puts the exception being handled into the user's words.
Refusal current_refusal();

std::string format(const char* pattern, ...) G_GNUC_PRINTF(1, 2);
// For text from drivers and scripts, since GIMP rejects a string that is not UTF-8.
std::string valid_text(const std::string& text);
std::string quoted_list(const std::vector<std::string>& words);

std::string describe(const opencl::Device& device);
// What went wrong with a device, without a remedy.
std::string device_trouble(const Error& error);

}  // namespace correlate::gimp
