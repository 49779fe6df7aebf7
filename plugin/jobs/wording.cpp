#include "jobs/wording.h"

#include <new>

namespace correlate::jobs {
namespace {

const char* kind_name(device::Kind kind) {
  switch (kind) {
    case device::Kind::discrete_gpu:
      return _("discrete GPU");
    case device::Kind::integrated_gpu:
      return _("integrated GPU");
    case device::Kind::cpu:
      return _("CPU");
    case device::Kind::other:
    case device::Kind::built_in:
      break;
  }
  return _("accelerator");
}

const char* obstacle_name(device::Obstacle obstacle) {
  switch (obstacle) {
    case device::Obstacle::no_compiler:
      return _("its driver has no OpenCL compiler");
    case device::Obstacle::too_old:
      return _("its driver is older than OpenCL 1.2");
    case device::Obstacle::byte_order:
      return _("its byte order is not this computer's");
    default:
      return _("its driver says that it is not available");
  }
}

Refusal without_causes(const Error& error) {
  const std::string devices = quoted_list(error.devices());
  switch (error.fault()) {
    case Fault::cancelled:
      return {Refusal::Kind::cancelled, _("The correlation was cancelled.")};
    case Fault::no_runtime:
      return {Refusal::Kind::failed,
              _("No OpenCL device was found. The devices \"auto\" and \"built-in\" need none. To use a "
                "graphics card, install the OpenCL driver that its maker or your system offers.")};
    case Fault::unknown_device:
      return {Refusal::Kind::bad_call,
              format(_("No OpenCL device matches \"%s\". Use \"auto\", \"built-in\" or one of: %s."),
                     error.what(), devices.c_str())};
    case Fault::ambiguous_device:
      return {Refusal::Kind::bad_call,
              format(_("Several OpenCL devices match \"%s\". Give more of the name of one of: %s."),
                     error.what(), devices.c_str())};
    case Fault::empty_scene:
      return {Refusal::Kind::failed,
              _("The scene is empty: all of it is transparent, masked out or not a number. Choose a "
                "layer with something on it.")};
    case Fault::empty_pattern:
      return {Refusal::Kind::failed,
              _("The pattern is empty: all of it is transparent, masked out or not a number. Choose a "
                "layer or select an area with something on it.")};
    case Fault::flat_pattern:
      return {Refusal::Kind::failed,
              _("The pattern is one flat color, or too thin to have edges, so this measure cannot look for "
                "it. Use the measure \"difference\" to find a color.")};
    case Fault::blank_reference:
      return {
          Refusal::Kind::failed,
          _("The reference layer, or its selected part, is empty or of one color, so nothing can be aligned "
            "with it. Choose another reference or selection, or hide that layer.")};
    case Fault::needs_fft:
      return {Refusal::Kind::bad_call, _("The measures \"phase\" and \"edges\" cannot be computed by the "
                                         "method \"direct\". Use the method \"auto\", or another measure.")};
    case Fault::host_out_of_memory:
      return {Refusal::Kind::failed,
              _("There is not enough memory. Close other images and programs, or use smaller layers.")};
    case Fault::device_out_of_memory:
      return {Refusal::Kind::failed,
              device_trouble(error) + " " + _("Close other programs that use it, or choose another device.")};
    default:
      return {Refusal::Kind::failed,
              device_trouble(error) + " " + _("Choose another device, or update this one's driver.")};
  }
}

}  // namespace

Refusal refusal_for(const Error& error) {
  const Refusal refusal = without_causes(error);
  std::string text = refusal.what();
  for (const Error& cause : error.causes) (text += ' ') += device_trouble(cause);
  return {refusal.kind, text};
}

Refusal current_refusal() {
  const auto worded = []() -> Refusal {
    try {
      throw;
    } catch (const Refusal& refusal) {
      return refusal;
    } catch (const Error& error) {
      return refusal_for(error);
    } catch (const std::bad_alloc&) {
      return refusal_for(Error(Fault::host_out_of_memory));
    } catch (const std::exception& error) {
      return {Refusal::Kind::failed, format(_("The correlation failed unexpectedly (%s)."), error.what())};
    } catch (...) {
      return {Refusal::Kind::failed, format(_("The correlation failed unexpectedly (%s)."), "?")};
    }
  }();
  return {worded.kind, valid_text(worded.what())};
}

const char* describe(Phase phase, const char* working) {
  if (phase == Phase::starting) return _("Starting the device");
  return phase == Phase::compiling ? _("Compiling for this device (first use only)") : working;
}

std::string describe(const device::Device& device) {
  const std::string memory = taken(g_format_size_full(device.memory, G_FORMAT_SIZE_IEC_UNITS));
  std::string facts =
      /* Translators: a kind of device, its memory, and whether it has double precision. */
      format(_("%s, %s of memory, %s"), kind_name(device.kind), memory.c_str(),
             device.doubles ? _("double precision") : _("no double precision"));
  if (device.quarantined)
    facts = format(_("%s; used only if asked for, since its driver has crashed or hung"), facts.c_str());
  if (device.obstacle == device::Obstacle::none) return facts;
  return format(_("%s; cannot be used: %s"), facts.c_str(), obstacle_name(device.obstacle));
}

std::string device_trouble(const Error& error) {
  const std::string name = quoted_list(error.devices());
  switch (error.fault()) {
    case Fault::device_unusable:
      return format(_("The OpenCL device %s is unavailable, has no compiler or is older than OpenCL 1.2."),
                    name.c_str());
    case Fault::device_out_of_memory:
      return format(_("The OpenCL device %s ran out of memory (%s)."), name.c_str(), error.what());
    case Fault::wrong_answer:
      return format(_("The OpenCL device %s gave a wrong answer to a test."), name.c_str());
    case Fault::crashed_starting:
      return format(_("The OpenCL driver %s crashed while starting."), name.c_str());
    case Fault::crashed_compiling:
      return format(_("The OpenCL driver %s crashed while compiling."), name.c_str());
    case Fault::crashed_computing:
      return format(_("The OpenCL driver %s crashed while computing."), name.c_str());
    case Fault::hung_starting:
      return format(_("The OpenCL driver %s hung while starting, and was stopped."), name.c_str());
    case Fault::hung_compiling:
      return format(_("The OpenCL driver %s hung while compiling, and was stopped."), name.c_str());
    case Fault::hung_computing:
      return format(_("The OpenCL driver %s hung while computing, and was stopped."), name.c_str());
    default:
      return format(_("The OpenCL device %s failed (%s)."), name.c_str(), error.what());
  }
}

}  // namespace correlate::jobs
