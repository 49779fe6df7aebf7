#include "transforms.h"

#include <json-glib/json-glib.h>

#include <algorithm>
#include <cmath>

#include "worker/file_formats.h"

namespace correlate::batch {
namespace {

using gimp::format;
using gimp::Recorded;

std::optional<double> number_in(JsonNode* node) {
  if (node == nullptr || !JSON_NODE_HOLDS_VALUE(node)) return std::nullopt;
  const GType type = json_node_get_value_type(node);
  if ((type != G_TYPE_DOUBLE && type != G_TYPE_INT64) || !std::isfinite(json_node_get_double(node)))
    return std::nullopt;
  return json_node_get_double(node);
}

// Returns what is wrong with the line, or null.
const char* parse_line(const char* line, Recorded& recorded) {
  g_autoptr(JsonNode) root = json_from_string(line, nullptr);
  if (root == nullptr || !JSON_NODE_HOLDS_OBJECT(root)) return _("it is not a JSON object");
  JsonObject* fields = json_node_get_object(root);
  recorded.skipped = json_object_has_member(fields, "error") != FALSE;
  if (recorded.skipped) return nullptr;

  JsonNode* matrix = json_object_get_member(fields, "matrix");
  auto& m = recorded.matrix;
  const bool nine = matrix != nullptr && JSON_NODE_HOLDS_ARRAY(matrix) &&
                    json_array_get_length(json_node_get_array(matrix)) == m.size();
  for (guint i = 0; i < m.size(); ++i) {
    const std::optional<double> element =
        nine ? number_in(json_array_get_element(json_node_get_array(matrix), i)) : std::nullopt;
    if (!element) return _("it has no \"matrix\" of nine numbers");
    m[i] = *element;
  }
  const auto number = [&](const char* name) {
    return number_in(json_object_get_member(fields, name)).value_or(0);
  };
  recorded.width = number("width");
  recorded.height = number("height");
  recorded.score = number("score");
  recorded.misfit = number("misfit");
  if (std::min(recorded.width, recorded.height) < 1)
    return _("it lacks the \"width\" or the \"height\" of its file");
  const double determinant = m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
                             m[2] * (m[3] * m[7] - m[4] * m[6]);
  return std::isnormal(determinant) && m[8] != 0 ? nullptr : _("its \"matrix\" cannot be inverted");
}

bool stays_put(const Recorded& recorded) {
  return !recorded.skipped && recorded.matrix == Recorded().matrix;
}

}  // namespace

void recall_transforms(const char* path, Request& request) {
  g_autofree char* text = nullptr;
  g_autoptr(GError) error = nullptr;
  gsize length = 0;
  if (!g_file_get_contents(path == std::string_view("-") ? "/dev/stdin" : path, &text, &length, &error))
    gimp::refuse(error->message);
  const std::string name = gimp::valid_text(path);
  if (!g_utf8_validate_len(text, length, nullptr))
    gimp::refuse(format(_("\"%s\" is not UTF-8 text. Save it with that encoding."), name.c_str()));
  gimp::Order& order = request.order;
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  for (int number = 0; lines[number] != nullptr; ++number) {
    if (*g_strstrip(lines[number]) == '\0') continue;
    if (const char* fault = parse_line(lines[number], order.transforms.emplace_back()))
      gimp::refuse(format(
          _("Line %d of \"%s\" cannot be used: %s. Give the output of an earlier \"gimp-correlate align\"."),
          number + 1, name.c_str(), fault));
  }
  if (order.transforms.size() != order.files.size()) {
    if (order.transforms.size() < order.files.size() ||
        std::ranges::none_of(order.files, gimp::may_have_pages))
      refuse_count_of_transforms(order, order.files.size());
    // Which line is that file's shows only when the pages are counted.
    order.reference = -1;
  }
  if (order.reference >= 0 && !stays_put(order.transforms[order.reference]))
    gimp::refuse(format(_("In \"%s\", another file is the reference. Leave out --reference."), name.c_str()));
  if (order.reference < 0) {
    // Other files may have been in place already, but only the reference has no misfit at all.
    const auto likeliest = std::ranges::min_element(
        order.transforms, {}, [](const Recorded& one) { return std::pair(!stays_put(one), one.misfit); });
    order.reference = static_cast<int>(likeliest - order.transforms.begin());
  }
  if (!stays_put(order.transforms[order.reference]))
    gimp::refuse(format(_("\"%s\" has no line for the reference, whose matrix moves nothing. Keep that line, "
                          "and give its file in the same place."),
                        name.c_str()));
}

}  // namespace correlate::batch
