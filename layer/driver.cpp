#include "layer/driver.hpp"

#include "layer/recorder.hpp"
#include "layer/report.hpp"

namespace cllife::layer {
namespace {

std::atomic<uint32_t> contexts;
std::atomic<cl_platform_id> traced_platform;

cl_platform_id platform_of(cl_device_id device) {
  return ask<cl_platform_id>(below.clGetDeviceInfo, CL_DEVICE_PLATFORM, device);
}

Version version_of(cl_device_id device) {
  return parse_version(ask_text(below.clGetDeviceInfo, CL_DEVICE_VERSION, device)).value_or(Version{});
}

}  // namespace

void name_driver(cl_device_id device) {
  cl_platform_id platform = platform_of(device);
  cl_platform_id first = nullptr;
  if (!traced_platform.compare_exchange_strong(first, platform)) {
    if (first != platform) cut_trace("the program goes on to use a second platform");
    return;
  }

  log_driver(ask_driver(below.clGetPlatformInfo, platform, below.clGetDeviceInfo, device));
}

Home home_of(cl_device_id device) {
  cl_platform_id platform = platform_of(device);
  if (platform == nullptr) return {};
  const std::string version = ask_text(below.clGetPlatformInfo, CL_PLATFORM_VERSION, platform);
  return {.version = parse_version(version).value_or(latest_version)};
}

Home home_of(cl_context context) {
  const auto devices = ask_list<cl_device_id>(below.clGetContextInfo, CL_CONTEXT_DEVICES, context);
  if (devices.empty()) return {};
  Home home = home_of(devices.front());
  home.context = ++contexts;
  home.revision = ask_command_buffer_revision(below.clGetDeviceInfo, devices.front()).value_or(0);
  home.several_devices = devices.size() > 1;
  home.system_svm = std::ranges::any_of(devices, [&](auto device) {
    if (std::min(home.version, version_of(device)) < info(Call::svm).needs.version) return true;
    const auto offered = ask<cl_bitfield>(below.clGetDeviceInfo, CL_DEVICE_SVM_CAPABILITIES, device);
    return (offered & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  });
  if (tracing()) name_driver(devices.front());
  return home;
}

bool any_context_was_made() { return contexts != 0; }

}  // namespace cllife::layer
