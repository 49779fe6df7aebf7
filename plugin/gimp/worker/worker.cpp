#include "worker/worker.h"

#include "filters/find/find_command.h"
#include "filters/map/map_command.h"
#include "host/known_devices.h"
#include "host/wording.h"
#include "procedures/procedures.h"
#include "worker/align_files.h"
#include "worker/document.h"
#include "worker/merge_files.h"
#include "worker/output_files.h"

namespace correlate::gimp {
namespace {

Fields found_in(Call call, EngineTask& engine) {
  call.arguments["output"] = std::string("none");
  const auto rows =
      std::get<std::vector<double>>(find_copies(find_procedure(find_name), call, engine).at("matches"));
  constexpr std::array names{"x", "y", "angle", "scale", "score"};
  std::vector<GVariant*> matches;
  for (std::size_t first = 0; first < rows.size(); first += names.size())
    matches.push_back(dictionary_of(named_numbers(names, std::span(rows).subspan(first))));
  return {{"matches", g_variant_new_array(G_VARIANT_TYPE_VARDICT, matches.data(), matches.size())}};
}

// `write` may return no name.
Fields mapped(const Call& call, const std::function<std::string(int image)>& write, EngineTask& engine) {
  const Values results = correlation_map(find_procedure(map_name), call, engine);
  const OwnedImage map(host::describe_drawable(std::get<int>(results.at("layer")))->image);
  const std::string output = write(map.id());
  Fields fields;
  for (const char* name : {"x", "y", "score"})
    fields.emplace_back(name, g_variant_new_double(std::get<double>(results.at(name))));
  if (!output.empty()) fields.emplace_back("output", text_variant(output));
  return fields;
}

class Search {
 public:
  Search(const Order& order, const Reporter& reporter, EngineTask& engine)
      : order_(order),
        reporter_(reporter),
        engine_(engine),
        outputs_(order, reporter),
        name_(valid_text(order.pattern)) {
    // The first news shows that the plug-in is there, should the pattern take GIMP down.
    reporter.progress(0);
    try {
      Document document(order.pattern);
      if (document.pages() > 1)
        reporter.note(format(_("The pattern \"%s\" has several pages. The first is used."), name_.c_str()));
      pattern_ = document.read(0);
    } catch (...) {
      trouble_ =
          format(_("The pattern \"%s\" cannot be used. %s"), name_.c_str(), error_for_one_file().c_str());
    }
  }

  void through(std::size_t file) {
    std::optional<Document> document;
    for (int page = 0, pages = 1; page < pages; ++page) {
      Fields fields;
      reporter_.progress(1.0 * page / pages);
      try {
        if (!trouble_.empty()) fail(trouble_);
        if (!document) pages = document.emplace(order_.files[file]).pages();
        fields = on(document->read(page), file, pages > 1 ? page + 1 : 0,
                    {1.0 * page / pages, (page + 1.0) / pages});
      } catch (...) {
        fields = {{"error", text_variant(error_for_one_file(name_))}};
      }
      reporter_.result(fields, pages > 1 ? page + 1 : 0, page + 1 == pages);
    }
  }

 private:
  Fields on(const Picture& scene, std::size_t file, int page, Span span) {
    Call call{RunMode::scripted, scene.image->id(), {scene.layer}, order_.arguments, reporter_.batch(span)};
    call.arguments["pattern"] = pattern_.layer;
    // Advice is for the first try, and would double the time of a long batch.
    call.batch.value().wants_advice = file == 0 && page <= 1;
    if (order_.procedure == find_name) return found_in(call, engine_);
    return mapped(
        call, [&](int map) { return order_.output_folder.empty() ? "" : outputs_.write(map, file, page); },
        engine_);
  }

  const Order& order_;
  const Reporter& reporter_;
  EngineTask& engine_;
  OutputFiles outputs_;
  std::string name_, trouble_;  // of the pattern
  Picture pattern_;
};

void search_files(const Order& order, const Reporter& reporter, EngineTask& engine) {
  Search search(order, reporter, engine);
  for (std::size_t file = order.first; file < order.files.size(); ++file) search.through(file);
}

}  // namespace

void work_through_order(EngineTask& engine) {
  const char* path = g_getenv(order_variable);
  g_autofree char* text = nullptr;
  if (path == nullptr || !g_file_get_contents(path, &text, nullptr, nullptr))
    refuse(_("This procedure is for the command gimp-correlate alone."));
  const Order order = Order::parse(text);
  const Reporter reporter(order.token);
  engine.keep_open = true;
  try {
    if (order.procedure == devices_name) {
      if (const std::string note = missing_drivers_note(); !note.empty()) reporter.note(note);
      if (known_devices().devices.empty()) reporter.note(refusal_for(Error(Fault::no_runtime)).what());
      for (const device::Device& device : known_devices().devices)
        reporter.result({{"name", text_variant(device.name)}, {"details", text_variant(describe(device))}});
    } else {
      // The device starts while the first file is opened.
      engine.start(std::get<std::string>(order.arguments.at("device")));
      (order.procedure == align_name   ? align_files
       : order.procedure == merge_name ? merge_files
                                       : search_files)(order, reporter, engine);
    }
  } catch (...) {
    reporter.tell(News::misuse, text_variant(current_refusal().what()));
  }
  reporter.tell(News::done, g_variant_new_boolean(TRUE));
}

}  // namespace correlate::gimp
