#include "jobs/merge.h"

#include "jobs/align_wording.h"
#include "jobs/limits.h"
#include "jobs/merge_wording.h"
#include "jobs/procedures.h"

namespace correlate::jobs {

namespace {

void check_has_masks(merge::Method method) {
  if (method == merge::Method::mean || method == merge::Method::median || method == merge::Method::hdr)
    refuse(
        _("A mean, a median or an HDR picture cannot be shown by masks. Choose the output \"layer\", or "
          "another method."));
}

}  // namespace

MergeSettings::MergeSettings(const Procedure& procedure, const Values& values)
    : wish{merge::Method::seams, align::Motion::automatic, std::get<int>(values.at("reference")) >= 0},
      stitches(procedure.name == stitch_name),
      with_masks(procedure.word(values, "output") == "masks"),
      crops(procedure.word(values, "canvas") == "common") {
  alignment.device = std::get<std::string>(values.at("device"));
  if (stitches) {
    const std::string projection = procedure.word(values, "projection");
    if (projection == "flat") {
      wish.stitching.model = stitch::Model::plane;
    } else if (projection != "auto") {
      wish.stitching.model = stitch::Model::cameras;
      outlook.projection = static_cast<Projection>(procedure.choice<int>(values, "projection") - 1);
    }
    if (const double field = procedure.number(values, "field-of-view"); field > 0)
      wish.stitching.field_of_view = field;
    outlook.turn = {procedure.number(values, "yaw"), procedure.number(values, "pitch"),
                    procedure.number(values, "roll")};
    return;
  }
  wish.method = procedure.choice<merge::Method>(values, "method");
  without_ghosts = procedure.word(values, "ghosts") == "remove";
  brightness = procedure.number(values, "brightness");
  if (with_masks) check_has_masks(wish.method);
  wish.motion = motion_in(procedure, values);
}

// The middle of the reference stays where it is on the canvas.
void Layout::project(const stitch::Panorama& panorama, const stitch::Outlook& outlook) {
  const stitch::Projected& laid = projected.emplace(panorama.projected(outlook));
  if (laid.surface.projection() == Projection::rectilinear && laid.is_cut_off())
    fail(format(_("In the rectilinear projection this panorama would be over %d × %d pixels, since it "
                  "reaches more than 85° "
                  "from the middle. Choose another projection."),
                laid.area.width, laid.area.height));
  const auto corner = [&](int index) { return spot_of({places[index].x, places[index].y}); };
  const Spot middle = centre_of(places[reference]),
             shift = rounded(middle - laid.warps[reference].forward(middle - corner(reference)));
  area = laid.area.moved(pixel_at(shift).x, pixel_at(shift).y);
  cameras.resize(places.size());
  for (int index = 0; index < std::ssize(places); ++index) {
    const std::optional<stitch::Shot>& shot = panorama.shots[index];
    if (!shot) continue;
    placements[index].warp = laid.warps[index].moved(corner(index), shift);
    placements[index].similarity = placements[index].warp.nearest_homography();
    const auto [yaw, pitch, roll] = shot->camera.rotation.angles();
    cameras[index] = {yaw, pitch, roll, shot->focal()};
  }
}

void Layout::roll_plane(double degrees) {
  const Transform turn =
      Transform::taking(centre_of(area), centre_of(area), std::polar(1.0, -degrees * degree));
  for (align::Placement& placement : placements) {
    cameras.push_back({0, 0, placement.similarity.degrees(), 0});
    if (degrees != 0) placement.warp = placement.warp.before(turn);
  }
}

Rect Layout::crop_of(const WholeArea& whole) const {
  const Rect band = stack.wraps ? whole.largest(true) : Rect();
  return band.empty() ? whole.largest() : band;
}

Layout::Layout(const MergeSettings& settings, const MergeSource& source,
               const merge::Arrangement& arrangement)
    : Placed{source.layers.places, arrangement.reference, arrangement.placements,
             std::vector<const char*>(source.layers.places.size())},
      recipe{arrangement.method, settings.without_ghosts, settings.brightness,
             settings.wish.motion.has_value(), source.light_encoding},
      name(settings.stitches ? _("Panorama") : name_of(recipe.method)),
      area(places[reference]) {
  if (settings.with_masks) check_has_masks(recipe.method);
  const bool pieces = recipe.method == merge::Method::seams;
  if (arrangement.panorama) {
    project(*arrangement.panorama, settings.outlook);
  } else if (pieces) {
    if (settings.stitches) roll_plane(settings.outlook.turn.roll);
    area = {};
  }
  std::vector<Move> moves;
  for (const int index : arrangement.order) {
    const align::Placement& placement = placements[index];
    const Move move{index, places[index], placement.warp};
    const char*& reason = why_skipped[index];
    reason = placement.failure ? why_left_out(*placement.failure, arrangement.options)
             : projected       ? nullptr
                               : overstretched(move);
    if (reason == nullptr && !pieces && intersection(move.bounds(), area).empty())
      reason = _("it lies wholly beside the reference");
    if (reason != nullptr) continue;
    if (pieces && !projected) area = enclosure(area, move.bounds());
    moves.push_back(move);
  }
  stack = {{}, 0, area.size(), source.pixels.colours, source.pixels.type, source.pixels.encoding};
  if (projected && projected->is_full_turn()) {
    stack.wraps = true;
    if (projected->surface.projection() == Projection::equirectangular)
      stack.poles = {projected->area.y == 0,
                     projected->area.bottom() == projected->surface.bounds().bottom()};
  }
  std::size_t pixels = settings.with_masks ? 0 : area.area();
  for (const Move& move : moves) {
    if (move.index == reference) stack.reference = stack.count();
    stack.frames.push_back({move.place.size(), move.from_layer().moved(0, -spot_of({area.x, area.y})),
                            std::bind_front(source.read, move.index),
                            source.exposure_of && recipe.method == merge::Method::hdr
                                ? source.exposure_of(move.index)
                                : std::nullopt});
    members.push_back(move.index);
    if (settings.with_masks) pixels += stack.bounds_of(stack.count() - 1).area();
  }
  common = pieces ? stack.canvas() : fitted_canvas(area, moves, Canvas::common).moved(-area.x, -area.y);
  check_size(stack.size);
  check_memory(pixels * (stack.colours + 1) * sample_size(result_format().type), stack.size);
}

Layout merge_layers(const MergeSettings& settings, const MergeSource& source,
                    const std::function<merge::Sinks(const Layout&)>& sinks, EngineTask& engine,
                    Progress& progress, Span span) {
  const double measured = settings.wish.motion ? 0.35 : 0.05;
  const Span rest = span.part(measured, 1);
  merge::Arrangement arrangement;
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        arrangement = arrange(correlator, source.layers, settings.wish, control);
      },
      progress, span.part(0, measured));
  Layout layout(settings, source, arrangement);
  if (layout.members.size() < 2) return layout;
  if (layout.projected && layout.projected->is_cut_off()) progress.note(cut_off_message());
  if (!settings.stitches && layout.placements[layout.reference].plane == align::Plane::fails)
    progress.note(needs_stitching_message());
  merge::Plan plan;
  progress.follow([&] { plan = plan_for(layout.stack, layout.recipe, progress.control()); },
                  rest.part(0, 0.25));
  progress.working = _("Merging the layers");
  engine.run(
      [&](Correlator& correlator, const Control& control) {
        WholeArea whole(settings.crops ? layout.common : Rect(), plan.result_format());
        merge::Sinks own = sinks(layout);
        own.result = [&, deliver = own.result](const Rect& tile, const std::byte* samples) {
          whole.add(tile, samples);
          deliver(tile, samples);
        };
        merge_frames(correlator.context(), plan, own, control);
        if (const Rect crop = layout.crop_of(whole); !crop.empty()) layout.crop = crop;
      },
      progress, rest.part(0.25, 1));
  if (settings.crops && !layout.crop)
    progress.note(_("The canvas was kept, since no part of it is covered by all the aligned layers."));
  return layout;
}

}  // namespace correlate::jobs
