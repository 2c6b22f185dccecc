// The line that makes each call.

#include <cstring>

#include "model/payload.hpp"
#include "runner/callbacks.hpp"
#include "runner/executor.hpp"

namespace cllife {
namespace {

/// A handle that becomes whichever type its parameter has. The model has checked its kind.
struct Handle {
  void* value;
  template <typename T>
  operator T*() const {
    return static_cast<T*>(value);
  }
};

constexpr std::array<size_t, 3> origin{0, 0, 0};
constexpr std::array<size_t, 3> region{4, 1, 1};
constexpr cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};
constexpr size_t work_items = payload::words;
constexpr size_t size = payload::size;

}  // namespace

class Executor::Invocation {
 public:
  Invocation(Executor& run, Id id)
      : run_(run),
        id_(id),
        op_(run.program_[id]),
        slot_(run.slots_[id]),
        ext_(run.station_.platform().extensions),
        a_(handle(op_.args[0])),
        b_(handle(op_.args[1])),
        c_(handle(op_.args[2])) {
    for (Id event : op_.waits) waits_.push_back(handle(event));
  }

  Result make() {
    if (op_.is(Trait::command)) {
      const cl_int code = enqueue();
      result_ = {code, code == CL_SUCCESS ? reinterpret_cast<uint64_t>(event_) : 0};
    } else if (op_.is(Trait::query)) {
      query();
    } else if (op_.kind() != Kind::none || op_.call == Call::default_queue_again || op_.call == Call::queue_null) {
      result_.value = reinterpret_cast<uint64_t>(create());
    } else {
      result_.code = act();
    }
    scribble();
    return result_;
  }

 private:
  [[noreturn]] void missing() const { throw std::logic_error("no line makes the call " + std::string(op_.row().verb)); }
  Handle handle(Id id) const { return {id == Id::none ? nullptr : run_.slots_[id].handle.load()}; }
  Kind kind() const { return run_.program_.kind(op_.args[0]); }
  cl_int* error() { return op_.has(Option::no_errcode) ? nullptr : &result_.code; }
  cl_bitfield flag(Option option, cl_bitfield value) const { return op_.has(option) ? value : 0; }
  void* token() const { return run_.token(id_); }
  template <Intent intent>
  auto callback() const {
    return op_.intent() == intent ? &Callback<intent>::call : nullptr;
  }
  /// User data with no callback is an error.
  void* user_data() const { return op_.intent() != Intent::none ? token() : nullptr; }

  cl_device_id device() const {
    const Id named = run_.program_.device(id_);
    return named == Id::none ? run_.station_.platform().device : static_cast<cl_device_id>(handle(named));
  }

  /// Overwrites every input that the driver must have copied by now.
  void scribble() {
    if (op_.input_is_copied() && result_.code == CL_SUCCESS)
      std::fill_n(slot_.host, (op_.has(Option::copy_host_ptr) ? payload::buffer_size : size) / sizeof(uint32_t),
                  payload::scribble);
    explicit_bzero(waits_.data(), waits_.size() * sizeof(cl_event));
    explicit_bzero(&native_, sizeof native_);
    explicit_bzero(&b_, sizeof b_);
  }

  void* create() {
    const cl_mem_flags memory = CL_MEM_READ_WRITE | flag(Option::use_host_ptr, CL_MEM_USE_HOST_PTR) |
                                flag(Option::copy_host_ptr, CL_MEM_COPY_HOST_PTR) |
                                flag(Option::alloc_host_ptr, CL_MEM_ALLOC_HOST_PTR);
    const cl_bitfield queue = flag(Option::out_of_order, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) |
                              flag(Option::profiling, CL_QUEUE_PROFILING_ENABLE);
    constexpr cl_bitfield on_device = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE;
    const auto queue_with = [&](cl_bitfield bits) {
      const std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES, bits, 0};
      return clCreateCommandQueueWithProperties(a_, device(), bits == 0 ? nullptr : properties.data(), error());
    };
    const cl_buffer_region slice{flag(Option::upper, payload::upper_offset), size};
    cl_image_desc image{};
    image.image_type = op_.call == Call::image ? CL_MEM_OBJECT_IMAGE2D : CL_MEM_OBJECT_IMAGE1D_BUFFER;
    image.image_width = region[0];
    image.image_height = op_.call == Call::image ? 1 : 0;
    image.buffer = b_;
    constexpr std::array<cl_semaphore_properties_khr, 3> binary{CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
    switch (op_.call) {
      case Call::sub_device: return create_sub_device();
      case Call::context: return create_context();
      case Call::queue: return clCreateCommandQueue(a_, device(), queue, error());
      case Call::queue_null: return clCreateCommandQueue(a_, nullptr, 0, error());
      case Call::queue_with_properties: return queue_with(queue);
      case Call::device_queue: return queue_with(on_device | flag(Option::as_default, CL_QUEUE_ON_DEVICE_DEFAULT));
      case Call::default_queue_again: return queue_with(on_device | CL_QUEUE_ON_DEVICE_DEFAULT);
      case Call::buffer: return clCreateBuffer(a_, memory, payload::buffer_size, slot_.host, error());
      case Call::sub_buffer: return clCreateSubBuffer(a_, 0, CL_BUFFER_CREATE_TYPE_REGION, &slice, error());
      case Call::image: return clCreateImage(a_, memory, &format, &image, slot_.host, error());
      case Call::image_view: return clCreateImage(a_, 0, &format, &image, nullptr, error());
      case Call::pipe: return clCreatePipe(a_, 0, 4, 16, nullptr, error());
      case Call::sampler: return clCreateSampler(a_, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, error());
      case Call::svm: return clSVMAlloc(a_, CL_MEM_READ_WRITE, size, 0);
      case Call::svm_arm: return ext_.clSVMAllocARM(a_, CL_MEM_READ_WRITE, size, 0);
      case Call::program:
      case Call::program_binary: return create_program();
      case Call::link:
        return clLinkProgram(a_, 0, nullptr, nullptr, 1, one<cl_program>(b_), callback<Intent::link>(), user_data(),
                             error());
      case Call::kernel: return clCreateKernel(a_, std::string(payload::kernel(op_.options).name).c_str(), error());
      case Call::clone: return clCloneKernel(a_, error());
      case Call::user_event: return clCreateUserEvent(a_, error());
      case Call::command_buffer: return ext_.clCreateCommandBufferKHR(1, one<cl_command_queue>(a_), nullptr, error());
      case Call::semaphore: return ext_.clCreateSemaphoreWithPropertiesKHR(a_, binary.data(), error());
      default: missing();
    }
  }

  /// A list of one handle.
  template <typename T>
  static T* one(Handle& handle) {
    return reinterpret_cast<T*>(&handle.value);
  }

  void* create_sub_device() {
    const std::array<cl_device_partition_property, 4> counts{CL_DEVICE_PARTITION_BY_COUNTS,
                                                             op_.has(Option::wide) ? run_.units_of(op_.args[0]) : 1,
                                                             CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id made = nullptr;
    result_.code = clCreateSubDevices(device(), counts.data(), 1, &made, nullptr);
    return made;
  }

  void* create_context() {
    if (slot_.stands_in) {
      result_.code = clRetainContext(run_.station_.warm_context());
      return run_.station_.warm_context();
    }
    absl::InlinedVector<cl_context_properties, 8> properties{
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(run_.station_.platform().platform)};
    if (op_.has(Option::terminable)) properties.insert(properties.end(), {CL_CONTEXT_TERMINATE_KHR, CL_TRUE});
    if (op_.has(Option::printf)) {
      properties.insert(
          properties.end(),
          {CL_PRINTF_CALLBACK_ARM, reinterpret_cast<cl_context_properties>(&Callback<Intent::arm_printf>::call)});
    }
    properties.push_back(0);
    cl_device_id only = device();
    return clCreateContext(properties.data(), 1, &only, callback<Intent::context_error>(), user_data(), error());
  }

  void* create_program() {
    if (slot_.stands_in) {
      result_.code = clRetainProgram(run_.station_.warm_program());
      return run_.station_.warm_program();
    }
    if (op_.call == Call::program) {
      const std::string_view failing = payload::failing_source(op_.options);
      const std::string_view source = failing.empty() ? kernels_source() : failing;
      const char* text = source.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): the length goes with it.
      const size_t length = source.size();
      return clCreateProgramWithSource(a_, 1, &text, &length, error());
    }
    cl_device_id only = device();
    const auto* bytes = reinterpret_cast<const unsigned char*>(run_.binary_.data());
    const size_t length = run_.binary_.size();
    return clCreateProgramWithBinary(a_, 1, &only, &length, &bytes, nullptr, error());
  }

  cl_int enqueue() {
    const auto count = static_cast<cl_uint>(waits_.size());
    const cl_event* list = waits_.empty() ? nullptr : waits_.data();
    cl_event* event = op_.has(Option::event) ? &event_ : nullptr;
    const auto blocking = static_cast<cl_bool>(op_.has(Option::blocking));
    uint32_t* data = slot_.host;
    switch (op_.call) {
      case Call::read: return clEnqueueReadBuffer(a_, b_, blocking, 0, size, data, count, list, event);
      case Call::write: return clEnqueueWriteBuffer(a_, b_, blocking, 0, size, data, count, list, event);
      case Call::copy: return clEnqueueCopyBuffer(a_, b_, c_, 0, 0, size, count, list, event);
      case Call::fill: return clEnqueueFillBuffer(a_, b_, data, sizeof *data, 0, size, count, list, event);
      case Call::map:
        slot_.mapped = static_cast<uint32_t*>(clEnqueueMapBuffer(a_, b_, blocking,
                                                                 CL_MAP_READ | flag(Option::for_writing, CL_MAP_WRITE),
                                                                 0, size, count, list, event, error()));
        return result_.code;
      case Call::unmap:
        return clEnqueueUnmapMemObject(a_, handle(run_.program_[op_.args[1]].args[1]), run_.slots_[op_.args[1]].mapped,
                                       count, list, event);
      case Call::migrate:
        return clEnqueueMigrateMemObjects(a_, 1, one<cl_mem>(b_), flag(Option::to_host, CL_MIGRATE_MEM_OBJECT_HOST),
                                          count, list, event);
      case Call::read_image:
        return clEnqueueReadImage(a_, b_, blocking, origin.data(), region.data(), 0, 0, data, count, list, event);
      case Call::write_image:
        return clEnqueueWriteImage(a_, b_, blocking, origin.data(), region.data(), 0, 0, data, count, list, event);
      case Call::fill_image: return clEnqueueFillImage(a_, b_, data, origin.data(), region.data(), count, list, event);
      case Call::copy_to_image:
        return clEnqueueCopyBufferToImage(a_, b_, c_, 0, origin.data(), region.data(), count, list, event);
      case Call::read_svm: return clEnqueueSVMMemcpy(a_, blocking, data, b_.value, size, count, list, event);
      case Call::fill_svm: return clEnqueueSVMMemFill(a_, b_.value, data, sizeof *data, size, count, list, event);
      case Call::enqueue_svm_free:
        return clEnqueueSVMFree(a_, 1, &b_.value, callback<Intent::svm_free>(), user_data(), count, list, event);
      case Call::enqueue_svm_free_arm:
        return ext_.clEnqueueSVMFreeARM(a_, 1, &b_.value, callback<Intent::svm_free_arm>(), user_data(), count, list,
                                        event);
      case Call::marker: return clEnqueueMarkerWithWaitList(a_, count, list, event);
      case Call::barrier: return clEnqueueBarrierWithWaitList(a_, count, list, event);
      case Call::old_marker: return clEnqueueMarker(a_, event);
      case Call::old_barrier: return clEnqueueBarrier(a_);
      case Call::launch: return clEnqueueNDRangeKernel(a_, b_, 1, nullptr, &work_items, nullptr, count, list, event);
      case Call::native: {
        native_ = {token(), b_.value};
        const void* place = &native_.memory;
        const bool uses = b_.value != nullptr;
        return clEnqueueNativeKernel(a_, callback<Intent::native_kernel>(), &native_, sizeof native_, uses ? 1 : 0,
                                     uses ? one<cl_mem>(b_) : nullptr, uses ? &place : nullptr, count, list, event);
      }
      case Call::submit: return ext_.clEnqueueCommandBufferKHR(0, nullptr, b_, count, list, event);
      case Call::signal:
        return ext_.clEnqueueSignalSemaphoresKHR(a_, 1, one<cl_semaphore_khr>(b_), nullptr, count, list, event);
      case Call::wait_semaphore:
        return ext_.clEnqueueWaitSemaphoresKHR(a_, 1, one<cl_semaphore_khr>(b_), nullptr, count, list, event);
      default: missing();
    }
  }

  cl_int act() {
    switch (op_.call) {
      case Call::svm_free: return clSVMFree(a_, b_.value), CL_SUCCESS;
      case Call::svm_free_arm: return ext_.clSVMFreeARM(a_, b_.value), CL_SUCCESS;
      case Call::build:
        if (run_.slots_[op_.args[0]].stands_in) return --run_.calls_, CL_SUCCESS;
        [[fallthrough]];
      case Call::rebuild: return clBuildProgram(a_, 0, nullptr, nullptr, callback<Intent::build>(), user_data());
      case Call::compile:
        return clCompileProgram(a_, 0, nullptr, nullptr, 0, nullptr, nullptr, callback<Intent::compile>(), user_data());
      case Call::set_buffer:
      case Call::set_image:
      case Call::set_sampler: return clSetKernelArg(a_, op_.slot, sizeof b_.value, &b_.value);
      case Call::set_svm: return clSetKernelArgSVMPointer(a_, op_.slot, b_.value);
      case Call::set_value: return clSetKernelArg(a_, op_.slot, sizeof *slot_.host, slot_.host);
      case Call::set:
      case Call::set_again: return clSetUserEventStatus(a_, CL_COMPLETE);
      case Call::set_running: return clSetUserEventStatus(a_, CL_RUNNING);
      case Call::fail: return clSetUserEventStatus(a_, payload::failure);
      case Call::retain: return with_functions([&](auto retain, auto, auto) { return retain(a_); });
      case Call::release: return with_functions([&](auto, auto release, auto) { return release(a_); });
      case Call::on_submitted:
      case Call::on_running:
      case Call::on_complete:
        return clSetEventCallback(a_, registered_status(op_.call), callback<Intent::event_status>(), token());
      case Call::on_destroy_memory:
        return clSetMemObjectDestructorCallback(a_, callback<Intent::memory_destructor>(), token());
      case Call::on_destroy_context:
        return clSetContextDestructorCallback(a_, callback<Intent::context_destructor>(), token());
      case Call::on_destroy_program:
        return clSetProgramReleaseCallback(a_, callback<Intent::program_release>(), token());
      case Call::on_destroy_apple:
        return ext_.clSetMemObjectDestructorAPPLE(a_, callback<Intent::apple_destructor>(), token());
      case Call::record:
        return ext_.clCommandNDRangeKernelKHR(a_, nullptr, nullptr, b_, 1, nullptr, &work_items, nullptr, 0, nullptr,
                                              nullptr, nullptr);
      case Call::finalize: return ext_.clFinalizeCommandBufferKHR(a_);
      case Call::terminate: return ext_.clTerminateContextKHR(a_);
      case Call::flush: return clFlush(a_);
      case Call::finish: return clFinish(a_);
      case Call::wait: return clWaitForEvents(static_cast<cl_uint>(waits_.size()), waits_.data());
      case Call::read_null: return clEnqueueReadBuffer(a_, nullptr, CL_FALSE, 0, size, slot_.host, 0, nullptr, nullptr);
      case Call::launch_null:
        return clEnqueueNDRangeKernel(a_, nullptr, 1, nullptr, &work_items, nullptr, 0, nullptr, nullptr);
      case Call::retain_null: return clRetainMemObject(nullptr);
      case Call::marker_terminated: return clEnqueueMarkerWithWaitList(a_, 0, nullptr, nullptr);
      default: missing();
    }
  }

  /// Hands `use` the retain, release and query functions of the first argument's kind.
  template <typename Use>
  cl_int with_functions(const Use& use) const {
    if (kinds::memory.has(kind())) return use(clRetainMemObject, clReleaseMemObject, clGetMemObjectInfo);
    if (kinds::events.has(kind())) return use(clRetainEvent, clReleaseEvent, clGetEventInfo);
    if (kinds::queues.has(kind())) return use(clRetainCommandQueue, clReleaseCommandQueue, clGetCommandQueueInfo);
    if (kinds::devices.has(kind())) return use(clRetainDevice, clReleaseDevice, clGetDeviceInfo);
    switch (kind()) {
      case Kind::context: return use(clRetainContext, clReleaseContext, clGetContextInfo);
      case Kind::sampler: return use(clRetainSampler, clReleaseSampler, clGetSamplerInfo);
      case Kind::program: return use(clRetainProgram, clReleaseProgram, clGetProgramInfo);
      case Kind::kernel: return use(clRetainKernel, clReleaseKernel, clGetKernelInfo);
      case Kind::command_buffer:
        return use(ext_.clRetainCommandBufferKHR, ext_.clReleaseCommandBufferKHR, ext_.clGetCommandBufferInfoKHR);
      default: return use(ext_.clRetainSemaphoreKHR, ext_.clReleaseSemaphoreKHR, ext_.clGetSemaphoreInfoKHR);
    }
  }

  void query() {
    const uint32_t name = query_name(op_.call, kind()).value;
    const auto ask = [&]<typename T>(T answer) {
      result_.code =
          op_.call == Call::build_status
              ? clGetProgramBuildInfo(a_, device(), name, sizeof answer, &answer, nullptr)
              : with_functions([&](auto, auto, auto get) { return get(a_, name, sizeof answer, &answer, nullptr); });
      result_.value = static_cast<uint64_t>(answer);
    };
    switch (answer_of(op_.call)) {
      case Answer::count: return ask(cl_uint{});
      case Answer::status: return ask(cl_int{});
      case Answer::handle: return ask(uintptr_t{});
    }
  }

  Executor& run_;
  Id id_;
  const Op& op_;
  Slot& slot_;
  const Extensions& ext_;
  Handle a_;
  Handle b_;
  Handle c_;
  absl::InlinedVector<cl_event, 4> waits_;
  NativeArguments native_{};
  cl_event event_ = nullptr;
  Result result_;
};

cl_uint Executor::units_of(Id device) {
  if (device == Id::none) return partitionable_units(station_.platform().device);
  std::atomic<int64_t>& units = slots_[device].units;
  if (units < 0) units = partitionable_units(static_cast<cl_device_id>(slots_[device].handle.load()));
  return static_cast<cl_uint>(units);
}

std::string_view Executor::unsupported(Id id) {
  const Op& op = program_[id];
  if (op.call == Call::sub_device && units_of(op.args[0]) == 0) return "the sub-device cannot be partitioned";
  return op.call == Call::program_binary && binary_.empty() ? "the driver gives no program binary" : "";
}

Executor::Result Executor::perform(Id id) {
  ++calls_;
  return Invocation(*this, id).make();
}

}  // namespace cllife
