// Times our forward real FFT beside VkFFT's, on 16 megapixels of tiles:  fft-bench DEVICE
#include <chrono>
#include <iostream>
#include <random>

#include "correlate/job.h"
#include "correlate/transforms.h"
#include "device/choice.h"
#include "device/opencl/devices.h"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#define VKFFT_BACKEND 3
#include <vkFFT.h>

namespace {

using namespace correlate;

constexpr int pixels = 1 << 24;

template <typename Work>
double nanoseconds_per_pixel(const Work& work) {
  std::vector<double> times;
  for (int run = 0; run < 9; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2] / pixels;
}

// Many in a row on a GPU, so that the host's waiting does not count.
int repeats_on(const device::Context& context) {
  return context.device().is_gpu() ? 20 : 1;
}

double ours(device::Context& context, int side, const std::vector<float>& noise) {
  const int count = pixels / side / side;
  Tiling tiling;
  tiling.transform = {side, side};
  device::Schedule schedule;
  const Control control;
  FftCache fft(context);
  Transforms transforms(context, fft, Precision::fast, tiling, control, schedule);
  const std::size_t bytes = noise.size() * sizeof(float);
  context.reserve({{Slot::planes, bytes},
                   {Slot::scene_spectra, bytes},
                   {Slot::scratch, transforms.scratch_bytes()},
                   {Slot::windows, count * sizeof(records::Window)}});
  context.run({device::upload_of(context[Slot::planes], noise),
               device::upload_of(context[Slot::windows], std::vector<records::Window>(count))},
              {}, {});
  for (int i = 0; i < repeats_on(context); ++i)
    transforms.forward(Slot::planes, planes_of({side, side}, 1), 1, 0, count, Slot::scene_spectra);
  return nanoseconds_per_pixel([&] { context.run(schedule, {}, {}); }) / repeats_on(context);
}

double vkfft(const device::Context& context, int side, std::vector<float> noise) {
  cl::Context context(context.device().is_gpu() ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
  cl::Device device = context.getInfo<CL_CONTEXT_DEVICES>().at(0);
  cl_platform_id platform = nullptr;
  device.getInfo(CL_DEVICE_PLATFORM, &platform);
  cl::CommandQueue queue(context, device);
  std::uint64_t bytes = noise.size() * sizeof(float);
  cl::Buffer input(context, CL_MEM_COPY_HOST_PTR, bytes, noise.data()),
      output(context, CL_MEM_READ_WRITE, bytes);

  VkFFTConfiguration configuration{};
  configuration.FFTdim = 2;
  configuration.size[0] = configuration.size[1] = side;
  configuration.numberBatches = pixels / side / side;
  configuration.performR2C = configuration.isInputFormatted = 1;
  configuration.platform = &platform;
  configuration.device = &device();
  configuration.context = &context();
  configuration.inputBuffer = &input();
  configuration.buffer = &output();
  configuration.bufferSize = configuration.inputBufferSize = &bytes;
  VkFFTApplication application{};
  if (initializeVkFFT(&application, configuration) != VKFFT_SUCCESS)
    throw std::runtime_error("VkFFT cannot plan this size");
  VkFFTLaunchParams launch{};
  launch.commandQueue = &queue();
  const double time = nanoseconds_per_pixel([&] {
    for (int i = 0; i < repeats_on(context); ++i)
      if (VkFFTAppend(&application, -1, &launch) != VKFFT_SUCCESS) throw std::runtime_error("VkFFT failed");
    queue.finish();
  });
  deleteVkFFT(&application);
  return time / repeats_on(context);
}

}  // namespace

int main(int count, char** words) try {
  device::Context context(
      device::choose_devices(opencl::list_devices(), count > 1 ? words[1] : "cpu").front(),
      device::Cache(""));
  // With room for either library's padding.
  std::vector<float> noise(pixels + pixels / 8);
  std::ranges::generate(
      noise, [random = std::minstd_rand()]() mutable { return static_cast<float>(random() % 1000); });
  for (const int side : {256, 1024, 4096})
    std::cout << side << "² real FFT, ns per pixel: ours " << ours(context, side, noise) << ", VkFFT "
              << vkfft(context, side, noise) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "fft-bench: " << error.what() << '\n';
  return 1;
}
