// Each waiting process has a Unix socket of its own in the folder.
#include "platform/rendezvous.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <random>
#include <set>

#include "platform/posix/system.h"

namespace correlate {
namespace {

using Path = std::filesystem::path;

bool is_private(const Path& folder) {
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

std::string prefix_for(const std::string& name) {
  return name + '.' + std::to_string(getpriority(PRIO_PROCESS, 0)) + '.';
}

// In a fixed order, so that a batch keeps to one process and the others end.
std::set<Path> sockets_in(const Path& folder, const std::string& prefix) {
  std::set<Path> sockets;
  std::error_code gone;
  if (is_private(folder))
    for (const auto& entry : std::filesystem::directory_iterator(folder, gone))
      if (entry.path().filename().string().starts_with(prefix)) sockets.insert(entry.path());
  return sockets;
}

class Socket final : public Channel {
 public:
  explicit Socket(int number = socket(AF_UNIX, SOCK_STREAM, 0)) : Channel(number, -1) {
    fcntl(number, F_SETFD, FD_CLOEXEC);
    fcntl(number, F_SETFL, O_NONBLOCK);
  }

  [[nodiscard]] int number() const { return static_cast<int>(stream_); }
  [[nodiscard]] bool leads_to_own_user() const { return posix::user_at(number()) == geteuid(); }

  // `action` is bind or connect.
  bool at(const Path& path, int (*action)(int, const sockaddr*, socklen_t)) const {
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    return path.native().copy(address.sun_path, sizeof address.sun_path) < sizeof address.sun_path &&
           action(number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  }
};

}  // namespace

bool Rendezvous::is_attended() const {
  return !sockets_in(folder_, prefix_for(name_)).empty();
}

std::unique_ptr<Channel> Rendezvous::call() const {
  for (const Path& path : sockets_in(folder_, prefix_for(name_))) {
    auto line = std::make_unique<Socket>();
    const bool reached = line->at(path, connect) && line->leads_to_own_user();
    // It is either taken now, or was left by a process that has died.
    unlink(path.c_str());
    if (reached) return line;
  }
  return nullptr;
}

std::unique_ptr<Channel> Rendezvous::await(std::chrono::milliseconds patience,
                                           const std::function<void()>& prepare) const {
  const Path path = folder_ / (prefix_for(name_) + std::to_string(std::random_device{}()));
  const Socket listener;
  mkdir(folder_.c_str(), S_IRWXU);
  if (!is_private(folder_) || !listener.at(path, bind)) return nullptr;
  const std::unique_ptr<const char, int (*)(const char*)> remover(path.c_str(), unlink);
  if (listen(listener.number(), 1) != 0) return nullptr;
  prepare();
  pollfd called{listener.number(), POLLIN, 0};
  if (poll(&called, 1, static_cast<int>(patience.count())) <= 0) return nullptr;
  auto line = std::make_unique<Socket>(accept(listener.number(), nullptr, nullptr));
  return line->leads_to_own_user() ? std::move(line) : nullptr;
}

}  // namespace correlate
