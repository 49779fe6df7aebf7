#include "worker/worker.h"

#include "filters/find/find_command.h"
#include "filters/map/map_command.h"
#include "host/known_devices.h"
#include "host/wording.h"
#include "procedures/procedures.h"
#include "worker/align_files.h"
#include "worker/files.h"
#include "worker/merge_files.h"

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

Fields mapped(const Call& call, const std::string& stem, const Reporter& reporter, EngineTask& engine) {
  const Values results = correlation_map(find_procedure(map_name), call, engine);
  const OwnedImage map(host::describe_drawable(std::get<int>(results.at("layer")))->image);
  const std::string output = stem.empty() ? "" : export_image(map.id(), stem, reporter);
  Fields fields;
  for (const char* name : {"x", "y", "score"})
    fields.emplace_back(name, g_variant_new_double(std::get<double>(results.at(name))));
  if (!output.empty()) fields.emplace_back("output", text_variant(output));
  return fields;
}

void search_files(const Order& order, const Reporter& reporter, EngineTask& engine) {
  std::optional<Picture> pattern;
  std::string trouble;
  // The first news shows that the plug-in is there, should the pattern take GIMP down.
  reporter.progress(0);
  try {
    pattern.emplace(order.pattern, reporter);
  } catch (...) {
    trouble = format(_("The pattern \"%s\" cannot be used. %s"), valid_text(order.pattern).c_str(),
                     error_for_one_file().c_str());
  }
  for (std::size_t index = order.first; index < order.files.size(); ++index) {
    Fields fields;
    reporter.progress(0);
    try {
      if (!pattern) fail(trouble);
      const Picture scene(order.files[index], reporter);
      Call call{RunMode::scripted, scene.image.id(), {scene.layer}, order.arguments, reporter.batch()};
      call.arguments["pattern"] = pattern->layer;
      fields = order.procedure == find_name
                   ? found_in(call, engine)
                   : mapped(call, order.outputs.empty() ? "" : order.outputs[index], reporter, engine);
    } catch (...) {
      fields = {{"error", text_variant(error_for_one_file())}};
    }
    reporter.result(fields);
  }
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
