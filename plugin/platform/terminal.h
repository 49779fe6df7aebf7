#pragma once

#include <filesystem>
#include <vector>

// What a program that is started from a terminal needs of the system. Unlike the rest here, it uses GLib.
namespace correlate {

// From now on, a request to end, such as Ctrl+C, calls `end` on some thread, with the status that a shell
// would report. A closed pipe and a file that may not grow become errors of the write.
void handle_termination(void (*end)(int status));

// Starts a process that removes the folder once this one has ended, even if it is killed.
void start_janitor(const std::filesystem::path& folder);

// Where GIMP's installers put its programs without adding them to PATH.
std::vector<std::filesystem::path> gimp_program_folders(int major_version);

}  // namespace correlate
