#pragma once

#include <string>

namespace correlate::command {

// The script that completes the command in bash, zsh or fish. Refuses any other shell.
std::string completion_script(const std::string& shell);

}  // namespace correlate::command
