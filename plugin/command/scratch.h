#pragma once

#include <filesystem>
#include <mutex>

namespace correlate::command {

// A new name within a hidden folder of this run's in `parent`, which only the user can enter. The folder goes
// when the process ends, even if that is killed. For any thread.
std::filesystem::path scratch_file(const std::filesystem::path& parent, const std::string& extension = "");

// Holding this keeps a signal from ending the process meanwhile.
std::unique_lock<std::recursive_mutex> undisturbed();
// Removes the scratch folders, and ends the process without waiting for its other threads.
[[noreturn]] void end_process(int status);

}  // namespace correlate::command
