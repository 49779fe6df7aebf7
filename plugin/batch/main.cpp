// The gimp-correlate command.
#include <glib-unix.h>

#include <clocale>
#include <csignal>
#include <iostream>
#include <thread>

#include "headless_gimp.h"
#include "installation.h"
#include "outputs.h"
#include "procedures/procedures.h"
#include "results.h"

namespace correlate::batch {
namespace {

// Turns the signals that end a program into a request to stop, so that GIMP is ended first.
class Interruption {
 public:
  Interruption() {
    stop = g_cancellable_new();
    for (int* number = numbers_.data(); number != numbers_.data() + numbers_.size(); ++number)
      g_unix_signal_add(
          *number,
          [](gpointer which) -> gboolean {
            caught = *static_cast<int*>(which);
            g_cancellable_cancel(stop);
            return G_SOURCE_CONTINUE;
          },
          number);
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    watcher_ = std::jthread([](const std::stop_token& done) {
      const std::stop_callback wake(done, [] { g_main_context_wakeup(nullptr); });
      while (!done.stop_requested()) g_main_context_iteration(nullptr, TRUE);
    });
  }

  static inline GCancellable* stop = nullptr;
  static inline std::atomic<int> caught = 0;

 private:
  std::array<int, 3> numbers_{SIGINT, SIGTERM, SIGHUP};
  std::jthread watcher_;
};

// A file that takes GIMP down with it gets an error, and a new GIMP goes on with the next.
bool carry_out(Request& request) {
  gimp::Order& order = request.order;
  Results results(request);
  for (const std::string& note : request.notes) results.note(note);
  for (bool done = false; !done;) {
    order.first = results.count();
    bool answered = false;
    std::string misuse;
    const std::string chatter =
        run_gimp(request.gimp, order, Interruption::stop, [&](gimp::News news, GVariant* content) {
          answered = true;
          if (news == gimp::News::progress) results.progress(g_variant_get_double(content));
          const bool last = news == gimp::News::result;
          if (content == nullptr)
            results.add_error(_("GIMP's own messages garbled the result. Run this file again."), last);
          else if (last || news == gimp::News::page)
            results.add(content, last);
          if (news == gimp::News::note) results.note(g_variant_get_string(content, nullptr));
          if (news == gimp::News::misuse) misuse = g_variant_get_string(content, nullptr);
          done = news == gimp::News::done;
        });
    remove_drafts(request);
    if (done && misuse.empty()) break;
    // Ctrl-C reaches GIMP too, and may end it before it is noticed here.
    if (!done) std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (Interruption::caught != 0) return false;
    if (!misuse.empty()) gimp::refuse(misuse);
    if (!answered)
      gimp::fail(
          gimp::format(_("GIMP did not run the plug-in. Is it installed? GIMP said:\n%s"), chatter.c_str()));
    while (results.count() < std::ssize(order.files)) {
      results.add_error(_("GIMP or the plug-in ended unexpectedly, perhaps for lack of memory."));
      if (!order.is_one_stack()) break;
    }
    done = results.count() >= std::ssize(order.files);
  }
  return !results.any_failed();
}

}  // namespace
}  // namespace correlate::batch

int main(int count, char** words) try {
  using namespace correlate::batch;
  static_cast<void>(std::setlocale(LC_ALL, ""));
  bindtextdomain(GETTEXT_PACKAGE, CORRELATE_PLUG_INS "/correlate/locale");
  bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
  std::optional<Request> request = parse_command_line({words, words + count});
  if (!request) return 0;
  request->order.token = ".gimp-correlate-" + correlate::gimp::taken(g_uuid_string_random());
  prepare_outputs(*request);
  const Interruption interruption;
  const bool succeeded = carry_out(*request);
  // As the shell reports a program that a signal has ended.
  return Interruption::caught != 0 ? 128 + Interruption::caught : succeeded ? 0 : 1;
} catch (const correlate::gimp::Refusal& refusal) {
  std::cerr << "gimp-correlate: " << refusal.what() << '\n';
  if (refusal.kind != correlate::gimp::Refusal::Kind::bad_call) return 1;
  std::cerr << _("Try \"gimp-correlate --help\".") << '\n';
  return 2;
} catch (const std::exception& error) {
  std::cerr << "gimp-correlate: " << error.what() << '\n';
  return 1;
}
