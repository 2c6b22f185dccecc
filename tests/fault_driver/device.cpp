// Root devices, sub-devices and their timers.
#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

Ref<Device> new_root(cl_device_type type) {
  Ref<Device> device = make<Device>();
  device->type = type;
  own(*device);
  return device;
}

void list_devices(cl_platform_id /*platform*/, cl_device_type type, cl_uint capacity, cl_device_id* out,
                  cl_uint* count) {
  check(out != nullptr ? capacity != 0 : count != nullptr, CL_INVALID_VALUE);
  if (count != nullptr) *count = 0;
  const Devices devices = root_devices(type);
  if (count != nullptr) *count = devices.size();
  for (size_t i = 0; out != nullptr && i < capacity && i < devices.size(); ++i) out[i] = handle_of(*devices[i]);
}

// The compute units of each sub-device.
std::vector<cl_uint> shares(const Device& parent, const cl_device_partition_property* properties) {
  check(properties != nullptr, CL_INVALID_VALUE);
  const cl_device_partition_property* units = properties + 1;
  std::vector<cl_uint> parts;
  if (*properties == CL_DEVICE_PARTITION_EQUALLY) {
    check(*units > 0, CL_INVALID_VALUE);
    check(*units <= parent.units, CL_DEVICE_PARTITION_FAILED);
    parts.assign(parent.units / *units, *units);
    return parts;
  }
  check(*properties == CL_DEVICE_PARTITION_BY_COUNTS && *units != 0, CL_INVALID_VALUE);
  for (cl_device_partition_property left = parent.units; *units != 0; left -= *units++) {
    check(*units > 0 && *units <= left, CL_INVALID_DEVICE_PARTITION_COUNT);
    parts.push_back(*units);
  }
  return parts;
}

void create_sub_devices(cl_device_id handle, const cl_device_partition_property* properties, cl_uint capacity,
                        cl_device_id* out, cl_uint* count_out) {
  const Ref<Device> parent = get<Device>(handle);
  if (!parent->partitionable()) illegal("the device cannot be partitioned");
  const std::vector<cl_uint> parts = shares(*parent, properties);
  check(out == nullptr || capacity >= parts.size(), CL_INVALID_VALUE);
  if (count_out != nullptr) *count_out = parts.size();
  const size_t length = *properties == CL_DEVICE_PARTITION_EQUALLY ? 2 : parts.size() + 2;
  for (size_t i = 0; out != nullptr && i < parts.size(); ++i) {
    const Ref<Device> device = make<Device>();
    device->parent = parent;
    device->type = parent->type;
    device->units = parts[i];
    device->partition.assign(properties, properties + length);
    device->partition.push_back(0);
    out[i] = publish(device);
  }
}

void host_timer(cl_device_id device, cl_ulong* host_time) {
  get<Device>(device);
  check(host_time != nullptr, CL_INVALID_VALUE);
  *host_time = nanoseconds();
}

void both_timers(cl_device_id device, cl_ulong* device_time, cl_ulong* host_time) {
  check(device_time != nullptr, CL_INVALID_VALUE);
  host_timer(device, host_time);
  *device_time = *host_time;
}

template <void (*change)(Object&, cl_int)>
void change_count(cl_device_id handle) {
  const Ref<Device> device = get_even_zombie<Device>(handle);
  if (device->parent) return change(*device, Device::invalid);
  check(!fault("root-device-fixed"), CL_INVALID_OPERATION);
}

}  // namespace

Devices root_devices(cl_device_type type) {
  static const Devices& roots = *new Devices{new_root(CL_DEVICE_TYPE_CPU), new_root(CL_DEVICE_TYPE_ACCELERATOR)};
  constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                   CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  check(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~known) == 0), CL_INVALID_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_DEFAULT) != 0) type |= CL_DEVICE_TYPE_CPU;
  Devices found;
  for (const Ref<Device>& root : std::span(roots).first(settings().root_devices)) {
    if ((root->type & type) != 0) found.push_back(root);
  }
  check(!found.empty(), CL_DEVICE_NOT_FOUND);
  return found;
}

Ref<Device> get_device(cl_device_id handle, const Devices& known) {
  Ref<Device> device = get<Device>(handle);
  check(std::ranges::count(known, device) != 0, CL_INVALID_DEVICE);
  return device;
}

Devices get_devices(cl_uint count, const cl_device_id* handles, const Devices& known) {
  Devices devices;
  for (cl_device_id handle : list_of(count, handles)) devices.push_back(get_device(handle, known));
  return devices.empty() ? known : devices;
}

void add_device_calls(Api& api) {
  CLLIFE_CORE(clGetDeviceIDs, list_devices);
  CLLIFE_CORE(clGetHostTimer, host_timer, 21);
  CLLIFE_CORE(clGetDeviceAndHostTimer, both_timers, 21);
  CLLIFE_CORE(clCreateSubDevices, create_sub_devices, 12, "sub-devices");
  CLLIFE_CORE(clRetainDevice, change_count<retain_object>, 12);
  CLLIFE_CORE(clReleaseDevice, change_count<release_object>, 12);
}

}  // namespace cllife::fault_driver
