#include "command/transforms.h"

#include <json-glib/json-glib.h>

#include "geometry/coverage.h"

namespace correlate::command {
namespace {

using Line = Transforms::Line;

std::optional<double> number_in(JsonNode* node) {
  if (node == nullptr || !JSON_NODE_HOLDS_VALUE(node)) return std::nullopt;
  const GType type = json_node_get_value_type(node);
  if ((type != G_TYPE_DOUBLE && type != G_TYPE_INT64) || !std::isfinite(json_node_get_double(node)))
    return std::nullopt;
  return json_node_get_double(node);
}

// Empty unless it is an array of nothing else.
std::vector<double> numbers_in(JsonNode* node) {
  std::vector<double> numbers;
  JsonArray* array = node != nullptr && JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : nullptr;
  for (guint i = 0; array != nullptr && i < json_array_get_length(array); ++i) {
    const std::optional<double> number = number_in(json_array_get_element(array, i));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

// Returns what is wrong with the text, or null.
const char* parse_line(const char* text, Line& line) {
  g_autoptr(JsonNode) root = json_from_string(text, nullptr);
  if (root == nullptr || !JSON_NODE_HOLDS_OBJECT(root)) return _("it is not a JSON object");
  JsonObject* fields = json_node_get_object(root);
  const auto number = [&](const char* name) {
    return number_in(json_object_get_member(fields, name)).value_or(0);
  };
  if (JsonNode* file = json_object_get_member(fields, "file");
      file != nullptr && json_node_get_value_type(file) == G_TYPE_STRING)
    line.file = json_node_get_string(file);
  line.page = static_cast<int>(std::clamp<double>(number("page"), 0, INT_MAX));
  line.skipped = json_object_has_member(fields, "error") != FALSE;
  if (line.skipped) return nullptr;

  if (json_object_has_member(fields, "focal")) return _("it is of a panorama, which no matrix describes");
  Transform::Matrix m;
  const std::vector<double> elements = numbers_in(json_object_get_member(fields, "matrix"));
  if (elements.size() != m.size()) return _("it has no \"matrix\" of nine numbers");
  std::ranges::copy(elements, m.begin());
  line.width = number("width");
  line.height = number("height");
  line.score = number("score");
  line.misfit = number("misfit");
  if (std::min(line.width, line.height) < 1) return _("it lacks the \"width\" or the \"height\" of its file");
  const double determinant = m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
                             m[2] * (m[3] * m[7] - m[4] * m[6]);
  if (!std::isnormal(determinant) || m[8] == 0) return _("its \"matrix\" cannot be inverted");
  // The documented form of a matrix loses its sign.
  if (Transform(m).depth_at({line.width / 2, line.height / 2}) < 0)
    for (double& element : m) element = -element;
  JsonNode* correction = json_object_get_member(fields, "correction");
  const std::optional<Warp> warp =
      correction == nullptr ? Transform(m) : Warp::corrected(Transform(m), numbers_in(correction));
  if (!warp) return _("its \"correction\" is damaged");
  line.warp = *warp;
  return nullptr;
}

std::vector<Line> lines_of(const std::string& path) {
  g_autofree char* text = nullptr;
  g_autoptr(GError) error = nullptr;
  gsize length = 0;
  g_autoptr(GIOChannel) input =
      path == "-" ? g_io_channel_unix_new(0) : g_io_channel_new_file(path.c_str(), "r", &error);
  if (input != nullptr && g_io_channel_set_encoding(input, nullptr, &error) == G_IO_STATUS_NORMAL)
    g_io_channel_read_to_end(input, &text, &length, &error);
  if (error != nullptr)
    refuse(format(_("\"%s\" cannot be read: %s"), valid_text(path).c_str(), error->message));
  const std::string name = valid_text(path);
  if (!g_utf8_validate_len(text, length, nullptr))
    refuse(format(_("\"%s\" is not UTF-8 text. Save it with that encoding."), name.c_str()));
  std::vector<Line> lines;
  g_auto(GStrv) texts = g_strsplit(text, "\n", -1);
  for (int number = 0; texts[number] != nullptr; ++number) {
    if (*g_strstrip(texts[number]) == '\0') continue;
    if (const char* fault = parse_line(texts[number], lines.emplace_back()))
      refuse(format(
          _("Line %d of \"%s\" cannot be used: %s. Give the output of an earlier \"gimp-correlate align\"."),
          number + 1, name.c_str(), fault));
  }
  return lines;
}

// The lines in the order of the pages. They go by name where all the names agree: as whole paths, without
// their folders, or without their extensions too, as proofs and their originals do. Else they go by position.
std::vector<Line> in_order_of(const std::vector<Line>& pages, const std::vector<Line>& lines) {
  using Path = std::filesystem::path;
  using Names = std::vector<std::tuple<std::string, int, std::size_t>>;
  Names wanted, given;
  for (Path (Path::*part)() const : {&Path::lexically_normal, &Path::filename, &Path::stem}) {
    const auto sorted_names = [&](const std::vector<Line>& all) {
      Names names;
      for (const Line& one : all)
        names.emplace_back((Path(one.file).*part)().string(), one.page, names.size());
      std::ranges::sort(names);
      return names;
    };
    wanted = sorted_names(pages);
    given = sorted_names(lines);
    const auto name = [](const Names::value_type& one) {
      return std::tie(std::get<0>(one), std::get<1>(one));
    };
    if (!std::ranges::equal(wanted, given, {}, name, name)) continue;
    std::vector<Line> ordered(lines.size());
    for (std::size_t rank = 0; rank < lines.size(); ++rank)
      ordered[std::get<2>(wanted[rank])] = lines[std::get<2>(given[rank])];
    return ordered;
  }
  for (const auto& [stem, page, place] : wanted) {
    const auto first = std::ranges::lower_bound(given, Names::value_type{stem, page, 0});
    if (first != given.end() && std::get<0>(*first) == stem && std::get<1>(*first) == page &&
        Path(lines[place].file).stem() != stem)
      refuse(format(
          _("\"%s\" has a line of its own for --transforms, but in another place, and not all the names "
            "agree. Give the files in the order of the lines, or take \"file\" out of the lines."),
          pages[place].file.c_str()));
  }
  return lines;
}

bool stays_put(const Line& line) {
  return !line.skipped && line.warp.whole_pixel_shift() == Point{};
}

}  // namespace

Transforms::Transforms(const Request& request, FileStack& stack)
    : stack_(stack), lines_(lines_of(request.transforms)) {
  if (lines_.size() != stack.entries.size())
    refuse(format(_("The number of lines for --transforms is %d, and that of the files is %d, if each page "
                    "counts. Give one for each line, in the same order."),
                  static_cast<int>(lines_.size()), static_cast<int>(stack.entries.size())));
  std::vector<Line> pages;
  pages.reserve(stack.entries.size());
  for (const FileStack::Entry& entry : stack.entries)
    pages.push_back(
        {valid_text(request.names[entry.page.file]), entry.page.count > 1 ? entry.page.index + 1 : 0});
  lines_ = in_order_of(pages, lines_);

  const std::string name = valid_text(request.transforms);
  if (stack.reference >= 0 && !stays_put(lines_[stack.reference]))
    refuse(format(_("In \"%s\", another file is the reference. Leave out --reference."), name.c_str()));
  // Other files may have been in place already, but only the reference has no misfit at all.
  if (stack.reference < 0)
    stack.reference = static_cast<int>(
        std::ranges::min_element(lines_, {},
                                 [](const Line& one) { return std::pair(!stays_put(one), one.misfit); }) -
        lines_.begin());
  if (!stays_put(lines_[stack.reference]))
    refuse(format(_("\"%s\" has no line for the reference, whose matrix moves nothing. Keep that line, "
                    "and give its file in the same place."),
                  name.c_str()));
  for (std::size_t index = 0; index < lines_.size(); ++index)
    if (lines_[index].skipped)
      stack.entries[index].error = _("Skipped, since the earlier run has an error in its line.");
}

std::vector<align::Placement> Transforms::placements(const align::Options& options,
                                                     const Progress& progress) const {
  const auto enlargement = [&](const FileStack::Entry& entry) {
    const Line& then = lines_[&entry - stack_.entries.data()];
    const Size now = entry.picture.layer.size;
    // Either size may have been rounded.
    const double slack = 0.005 + 1 / std::min({then.width, then.height, 1.0 * now.width, 1.0 * now.height});
    if (std::abs(now.width * then.height / (now.height * then.width) - 1) > 2 * slack)
      progress.note(
          format(_("\"%s\" has %d × %d pixels, which is not the shape of the %.0f × %.0f that were "
                   "measured, so the moves are stretched. If it was cropped or turned, measure again."),
                 stack_.name_of(entry).c_str(), now.width, now.height, then.width, then.height));
    return Transform::scaling(now.width / then.width, now.height / then.height);
  };
  const align::Layers layers = stack_.layers();
  const Transform onto = enlargement(stack_.entries[stack_.reference]);
  std::vector<align::Placement> placements;
  for (const Rect& place : layers.places) {
    const FileStack::Entry& entry = stack_.frame(static_cast<int>(placements.size()));
    const Line& line = lines_[&entry - stack_.entries.data()];
    const Warp warp = line.warp.before(onto).after(enlargement(entry).inverse());
    const Transform& pose = warp.nearest_homography();
    const Rect shared = shared_part(place, layers.places[layers.reference], pose);
    align::Placement& placement = placements.emplace_back(
        align::Placement{.failure = std::nullopt,
                         .warp = warp,
                         .similarity = pose.similarity_over(shared.empty() ? place : shared),
                         .score = line.score,
                         .misfit = line.misfit * onto.scale()});
    if (!options.whole_pixels) continue;
    const Spot middle = centre_of(place);
    placement.warp = placement.similarity = Transform::translation(rounded(pose(middle) - middle));
    if (placement.similarity.distance_to(pose, place) + warp.deviation() > 1)
      placement.failure = align::Failure::richer_motion;
  }
  return placements;
}

}  // namespace correlate::command
