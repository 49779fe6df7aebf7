#pragma once

#include <span>

#include "jobs/parameters.h"

// The one table of the commands and their options, for parsing, help and completion.
namespace correlate::command {

using namespace jobs;

struct Command {
  const char *word, *operands;
  std::string_view procedure;
};

struct Option {
  enum class Takes { nothing, file, folder, word, other };
  const char* name;
  std::string help;
  Takes takes;
  const char* placeholder = nullptr;
  std::vector<std::string> words{};      // that it takes, or the usual ones
  const Parameter* parameter = nullptr;  // if it is an argument of the procedure
};

std::span<const Command> commands();
std::vector<Option> options_of(const Command& command);

}  // namespace correlate::command
