#include "platform/terminal.h"

#include <csignal>

#include "platform/windows/api.h"
#include "platform/windows/launch.h"

// Windows' shells leave *.jpg to the program, and this asks MinGW's start-up code to expand it.
extern "C" {
int _dowildcard = -1;
}

namespace correlate {

void handle_termination(void (*end)(int)) {
  static const auto handler = end;
  const PHANDLER_ROUTINE on_event = [](DWORD event) {
    handler(128 + (event == CTRL_C_EVENT ? SIGINT : SIGTERM));
    return TRUE;
  };
  SetConsoleCtrlHandler(on_event, TRUE);
}

// A shell that waits for the end of a pipe that only this process holds open. It expands the folder's name
// after it has parsed the command, so no character in that name is taken for syntax.
void start_janitor(const std::filesystem::path& folder) {
  HANDLE reading = nullptr, writing = nullptr;
  if (CreatePipe(&reading, &writing, nullptr, 0) == FALSE) return;
  try {
    CloseHandle(windows::launch(windows::system_folder() / "cmd.exe",
                                LR"(/d /v:on /c set /p unused=& rd /s /q "!CORRELATE_SCRATCH!")", reading,
                                {{"CORRELATE_SCRATCH", folder.string()}}));
  } catch (const std::system_error&) {
    // A policy may forbid the shell. Then only a killed run leaves its folder behind.
    CloseHandle(writing);
  }
}

std::vector<std::filesystem::path> gimp_program_folders(int major_version) {
  const std::string own = "GIMP " + std::to_string(major_version) + "\\bin";
  std::vector<std::filesystem::path> folders;
  if (const wchar_t* for_one = _wgetenv(L"LOCALAPPDATA"))
    folders.push_back(std::filesystem::path(for_one) / "Programs" / own);
  if (const wchar_t* for_all = _wgetenv(L"ProgramFiles"))
    folders.push_back(std::filesystem::path(for_all) / own);
  return folders;
}

}  // namespace correlate
