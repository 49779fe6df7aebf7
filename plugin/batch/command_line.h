#pragma once

#include <optional>

#include "worker/order.h"

namespace correlate::batch {

struct Request {
  gimp::Order order;
  std::vector<std::string> names;    // the files as the user wrote them
  std::vector<std::string> notes{};  // on what the user may not expect
  std::vector<std::string> gimp{};   // the words that start it
};

// Refuses wrong usage. None if it has answered a request for help, the version or a completion.
std::optional<Request> parse_command_line(std::vector<std::string> words);

}  // namespace correlate::batch
