#pragma once

#include <optional>

#include "command/request.h"

namespace correlate::command {

// Refuses wrong usage. None if it has answered a request for help, the version or a completion.
std::optional<Request> parse_command_line(std::vector<std::string> words);

}  // namespace correlate::command
