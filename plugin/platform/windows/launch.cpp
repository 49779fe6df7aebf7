#include "platform/windows/launch.h"

#include <array>
#include <system_error>

namespace correlate::windows {
namespace {

std::wstring environment_with(const Environment& more) {
  std::wstring block;
  // Of two settings of one name, the first counts.
  for (const auto& [name, value] : more) block += std::filesystem::path(name + '=' + value).native() + L'\0';
  wchar_t* own = GetEnvironmentStringsW();
  for (const wchar_t* setting = own; *setting != 0; setting += std::wcslen(setting) + 1)
    (block += setting) += L'\0';
  FreeEnvironmentStringsW(own);
  return block;
}

}  // namespace

HANDLE launch(const std::filesystem::path& program, const std::wstring& arguments, HANDLE input,
              const Environment& more) {
  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  // Without the second flag, the mouse pointer would show that something is starting.
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK;
  startup.StartupInfo.hStdInput = input;
  // It inherits nothing else, or a pipe would outlast the process that it belongs to.
  SetHandleInformation(input, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  alignas(std::max_align_t) std::array<std::byte, 256> attributes{};
  SIZE_T room = attributes.size();
  startup.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
  InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &room);
  UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &input,
                            sizeof input, nullptr, nullptr);
  std::wstring line = L'"' + program.native() + L"\" " + arguments;
  PROCESS_INFORMATION child{};
  const BOOL started =
      CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE,
                     CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                     environment_with(more).data(), nullptr, &startup.StartupInfo, &child);
  const auto error = static_cast<int>(GetLastError());
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  CloseHandle(input);
  if (started == FALSE) throw std::system_error(error, std::system_category(), program.string());
  CloseHandle(child.hThread);
  return child.hProcess;
}

std::filesystem::path system_folder() {
  std::array<wchar_t, MAX_PATH> name{};
  GetSystemDirectoryW(name.data(), name.size());
  return name.data();
}

}  // namespace correlate::windows
