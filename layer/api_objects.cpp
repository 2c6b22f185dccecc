// References, queries, devices, contexts, queues, programs, kernels and user events.

#include "layer/callbacks.hpp"
#include "layer/driver.hpp"
#include "layer/gates.hpp"
#include "layer/kernels.hpp"
#include "layer/wrap.hpp"

namespace cllife::layer {
namespace {

/// Retain, or release.
template <int32_t change>
struct Counting {
  static constexpr bool has_shortcut = true;
  template <typename Real, typename Handle>
  [[gnu::always_inline]] static cl_int shortcut(Real real, const auto& in_full, Entrance entrance, Handle handle) {
    Object* object = find_quietly(handle, kinds_of<Handle> - kinds::devices - (change < 0 ? kinds::queues : Kinds{}));
    if (object == nullptr) [[unlikely]] {
      return in_full();
    }
    const Ref counted(object);
    if (change > 0) {
      add_reference(*object, entrance.site);
    } else if (obligation::release_behind_gate(object->kind, any_command_is_gated()) ||
               !take_reference(*object, entrance.function.name, entrance.site)) [[unlikely]] {
      return in_full();
    }
    const cl_int code = real(handle);
    if (code != CL_SUCCESS && counted.get() != nullptr) [[unlikely]] {
      change > 0 ? void(take_reference(*object, entrance.function.name, entrance.site))
                 : add_reference(*object, entrance.site);
    }
    return code;
  }

  void operator()(InterceptedCall& call, const void* /*handle*/) const {
    Object* object = call.object(0);
    if (object == nullptr || object->kind == Kind::root_device) return;
    if (change > 0) {
      call.then = [object](InterceptedCall& done) { add_reference(*object, done.site()); };
    } else if (object->owned > 0) {
      check_release_behind_gates(*object, call.name());
      call.flush();
      call.release(*object);
    }
  }
};

struct SetArgument {
  static constexpr bool has_shortcut = true;
  [[gnu::always_inline]] static cl_int shortcut(auto real, const auto& in_full, Entrance entrance, auto... arguments) {
    return set_argument_quickly(real, in_full, entrance.site, arguments...);
  }
  void operator()(InterceptedCall& call, cl_kernel /*kernel*/, cl_uint index, size_t size, const void* value) const {
    set_argument(call, index, size, value);
  }
};

std::optional<Call> query_row(Kind subject, cl_uint name) {
  for (const CallInfo& row : std::span(&info(Call::count), &info(Call::build_status) + 1)) {
    if (name != 0 && query_name(row.call, subject).value == name) return row.call;
  }
  return std::nullopt;
}

void note_handles(InterceptedCall& call, const void* value, size_t size) {
  for (size_t offset = 0; offset + sizeof(void*) <= size; offset += sizeof(void*)) {
    const void* handle = nullptr;
    std::memcpy(static_cast<void*>(&handle), static_cast<const char*>(value) + offset, sizeof handle);
    if (offset == 0) call.answer = reinterpret_cast<uintptr_t>(handle);
    if (Object* object = find(handle)) object->requeried = object->owned <= 0;
  }
}

void describe_query(InterceptedCall& call, Kinds type, cl_uint name, size_t size, const void* value) {
  call.row.reset();
  if (value == nullptr) return;
  const Object* subject = call.object(0);
  const auto row = query_row(subject != nullptr ? subject->kind : *type.begin(), name);
  if (!row && name != CL_IMAGE_BUFFER) return;

  // A trace does not tell a context's devices apart.
  const bool names_devices = row == Call::device_of || row == Call::default_queue_of || type == kinds::devices ||
                             (row == Call::build_status && call.home().several_devices);
  if (!names_devices || row == Call::count) call.row = row;
  if (!row || answer_of(*row) == Answer::handle) {
    call.then = [=](InterceptedCall& done) {
      note_handles(done, value, row == Call::device_of ? size : sizeof(void*));
    };
    return;
  }
  call.then = [value,
               event = row == Call::status ? std::optional(Awaited(subject)) : std::nullopt](InterceptedCall& done) {
    cl_int number = 0;
    std::memcpy(&number, value, sizeof number);
    done.answer = static_cast<uint64_t>(int64_t{number});
    if (event && event->command) note_poll(*event->command, number, done.site());
    if (event) event->reached(number);
  };
}

constexpr auto query = []<typename Handle>(InterceptedCall& call, Handle, cl_uint name, size_t size, void* value,
                                           size_t*) { describe_query(call, kinds_of<Handle>, name, size, value); };

/// For a call that fills an array with new objects. Where the application does not ask how many, `ask_count` does.
template <typename Handle, typename Ask, typename Note>
void each_made(InterceptedCall& call, std::span<Handle> room, const cl_uint* count, const Ask& ask_count,
               const Note& note) {
  call.row.reset();
  if (room.data() == nullptr) return;
  call.then = [=](InterceptedCall& done) {
    cl_uint made = count != nullptr ? *count : 1;
    if (count == nullptr && room.size() > 1) ask_count(&made);
    for (Handle handle : room.first(std::min<size_t>(room.size(), made))) note(done, handle);
  };
}

constexpr auto root_devices = [](InterceptedCall& call, auto platform, auto type, cl_uint room, auto devices,
                                 auto count) {
  const auto ask_count = [=](cl_uint* made) { below.clGetDeviceIDs(platform, type, 0, nullptr, made); };
  each_made(call, std::span(devices, room), count, ask_count, [](InterceptedCall& done, cl_device_id device) {
    const Object* known = find(device);
    if (known != nullptr && known->kind == Kind::root_device) return;
    adopt(device, {Kind::root_device, home_of(device), done.site(), done.name(), Stamp::never});
  });
};

template <auto partition>
constexpr auto sub_devices = [](InterceptedCall& call, auto whole, auto how, cl_uint room, auto devices, auto count) {
  const auto ask_count = [=](cl_uint* made) { (below.*partition)(whole, how, 0, nullptr, made); };
  each_made(call, std::span(devices, room), count, ask_count,
            [](InterceptedCall& done, auto device) { done.adopt_one_of_many(device, Call::sub_device); });
};

constexpr auto kernels = [](InterceptedCall& call, auto program, cl_uint room, auto handles, auto count) {
  const auto ask_count = [=](cl_uint* made) { below.clCreateKernelsInProgram(program, 0, nullptr, made); };
  each_made(call, std::span(handles, room), count, ask_count, [](InterceptedCall& done, auto kernel) {
    note_kernel(done.adopt_one_of_many(kernel, Call::kernel), nullptr);
  });
};

void describe_queue(InterceptedCall& call, cl_command_queue_properties flags) {
  if ((flags & CL_QUEUE_ON_DEVICE) != 0) {
    call.row = Call::device_queue;
    if ((flags & CL_QUEUE_ON_DEVICE_DEFAULT) != 0) call.options |= Option::as_default;
    return;
  }
  if ((flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) call.options |= Option::out_of_order;
  if ((flags & CL_QUEUE_PROFILING_ENABLE) != 0) call.options |= Option::profiling;
  call.then = [](InterceptedCall& done) {
    if (done.made == nullptr) return;
    done.made->detail = make_queue(done.home().context, !done.options.has(Option::out_of_order));
  };
}

constexpr auto queue_with_properties = [](InterceptedCall& call, auto, auto, const cl_queue_properties* list, auto) {
  cl_command_queue_properties flags = 0;
  for (; list != nullptr && *list != 0; list += 2) flags |= *list == CL_QUEUE_PROPERTIES ? list[1] : 0;
  describe_queue(call, flags);
};

/// The callback and its data are the two arguments from `position` on.
template <size_t position>
constexpr auto callback_at = [](InterceptedCall& call, auto&... arguments) {
  const auto all = std::tie(arguments...);
  wrap_callback(call, std::get<position>(all), std::get<position + 1>(all));
};

constexpr auto new_kernel = [](InterceptedCall& call, auto&...) {
  call.then = [](InterceptedCall& done) {
    if (done.made != nullptr) note_kernel(*done.made, done.row == Call::clone ? done.owned(0) : nullptr);
  };
};

constexpr auto user_event = [](InterceptedCall& call, auto&...) {
  call.then = [](InterceptedCall& done) {
    if (done.made != nullptr) done.made->detail = std::make_shared<Gate>();
  };
};

/// Any property but its type and its devices imports it or makes it exportable.
constexpr auto semaphore = [](InterceptedCall& call, auto, const cl_semaphore_properties_khr* list, auto) {
  constexpr cl_semaphore_properties_khr device_list = 0x2053;
  auto made = std::make_shared<Semaphore>();
  while (list != nullptr && *list != 0 && !made->is_shared) {
    made->is_shared = *list != CL_SEMAPHORE_TYPE_KHR && *list != device_list;
    if (*list++ == device_list) {
      while (*list != 0) ++list;
    }
    ++list;
  }
  call.then = [made](InterceptedCall& done) {
    if (done.made != nullptr) done.made->detail = made;
    if (made->is_shared) cut_trace("the program shares a semaphore with another API");
  };
};

constexpr auto context = [](InterceptedCall& call, auto&...) {
  // Now, in case the driver dies of the call.
  if (tracing() && call.owned(0) != nullptr)
    name_driver(static_cast<cl_device_id>(const_cast<void*>(call.owned(0)->handle.load())));
};

constexpr auto foreign_event = [](InterceptedCall& call, auto&...) {
  call.creates = Kind::event;
  cut_trace("the program makes an event of another API's");
};

}  // namespace

#define CLLIFE_COUNTED(ADD, type, since)                     \
  ADD(clRetain##type, {Call::retain, since}, Counting<1>{}); \
  ADD(clRelease##type, {Call::release, since}, Counting<-1>{})

void add_object_functions(Api& api) {
  CLLIFE_COUNTED(CLLIFE_CORE, Device, info(Kind::sub_device).since);
  CLLIFE_COUNTED(CLLIFE_CORE, DeviceEXT, {});
  CLLIFE_COUNTED(CLLIFE_CORE, Context, {});
  CLLIFE_COUNTED(CLLIFE_CORE, CommandQueue, {});
  CLLIFE_COUNTED(CLLIFE_CORE, MemObject, {});
  CLLIFE_COUNTED(CLLIFE_CORE, Sampler, {});
  CLLIFE_COUNTED(CLLIFE_CORE, Program, {});
  CLLIFE_COUNTED(CLLIFE_CORE, Kernel, {});
  CLLIFE_COUNTED(CLLIFE_CORE, Event, {});
  CLLIFE_COUNTED(CLLIFE_EXTENSION, CommandBufferKHR, {});
  CLLIFE_COUNTED(CLLIFE_EXTENSION, SemaphoreKHR, {});

  CLLIFE_CORE(clGetDeviceInfo, {}, query);
  CLLIFE_CORE(clGetContextInfo, {}, query);
  CLLIFE_CORE(clGetCommandQueueInfo, {}, query);
  CLLIFE_CORE(clGetMemObjectInfo, {}, query);
  CLLIFE_CORE(clGetImageInfo, {}, query);
  CLLIFE_CORE(clGetPipeInfo, {});
  CLLIFE_CORE(clGetSamplerInfo, {}, query);
  CLLIFE_CORE(clGetProgramInfo, {}, query);
  CLLIFE_CORE(clGetKernelInfo, {}, query);
  CLLIFE_CORE(clGetEventInfo, {}, query);
  CLLIFE_EXTENSION(clGetCommandBufferInfoKHR, {}, query);
  CLLIFE_EXTENSION(clGetSemaphoreInfoKHR, {}, query);
  CLLIFE_CORE(clGetProgramBuildInfo, {},
              [](InterceptedCall& call, auto program, auto, auto... rest) { query(call, program, rest...); });
  CLLIFE_CORE(clGetEventProfilingInfo, {}, [](InterceptedCall& call, auto, auto, auto, void* value, auto) {
    // No time is given until the command has completed.
    if (value == nullptr) return;
    call.then = [event = Awaited(call.object(0))](InterceptedCall&) { event.ended(); };
  });
  CLLIFE_CORE(clGetKernelArgInfo, {});
  CLLIFE_CORE(clGetKernelWorkGroupInfo, {});
  CLLIFE_CORE(clGetKernelSubGroupInfo, {});
  CLLIFE_CORE(clGetKernelSubGroupInfoKHR, {});
  CLLIFE_CORE(clGetSupportedImageFormats, {});
  CLLIFE_CORE(clGetDeviceAndHostTimer, {});
  CLLIFE_CORE(clGetHostTimer, {});

  CLLIFE_CORE(clGetDeviceIDs, {}, root_devices);
  CLLIFE_CORE(clCreateSubDevices, {}, sub_devices<&cl_icd_dispatch::clCreateSubDevices>);
  CLLIFE_CORE(clCreateSubDevicesEXT, {}, sub_devices<&cl_icd_dispatch::clCreateSubDevicesEXT>);
  CLLIFE_CORE(clCreateContext, {}, context);
  CLLIFE_CORE(clCreateContextFromType, {});
  CLLIFE_CORE(clSetContextDestructorCallback, {}, callback_at<1>);
  CLLIFE_EXTENSION(clTerminateContextKHR, {}, [](InterceptedCall& call, auto) {
    call.then = [](InterceptedCall& done) {
      note_termination(done.home().context);
      forget_commands(done.home().context);
    };
  });

  CLLIFE_CORE(clCreateCommandQueue, {},
              [](InterceptedCall& call, auto, auto, auto flags, auto) { describe_queue(call, flags); });
  CLLIFE_CORE(clCreateCommandQueueWithProperties, {}, queue_with_properties);
  CLLIFE_EXTENSION(clCreateCommandQueueWithPropertiesKHR, {Call::queue}, queue_with_properties);
  CLLIFE_CORE(clSetDefaultDeviceCommandQueue, {});
  CLLIFE_CORE(clSetCommandQueueProperty, {}, [](InterceptedCall& call, auto&...) {
    call.then = [](InterceptedCall& done) {
      cut_trace("the program changes the properties of a queue");
      if (const auto queue = done.owned(0) != nullptr ? done.owned(0)->as<Queue>() : nullptr) assume_in_order(*queue);
    };
  });

  CLLIFE_CORE(clCreateProgramWithSource, {});
  CLLIFE_CORE(clCreateProgramWithBinary, {});
  CLLIFE_CORE(clCreateProgramWithBuiltInKernels, {});
  CLLIFE_CORE(clCreateProgramWithIL, {});
  CLLIFE_EXTENSION(clCreateProgramWithILKHR, {described("clCreateProgramWithIL")});
  CLLIFE_CORE(clBuildProgram, {}, callback_at<4>);
  CLLIFE_CORE(clCompileProgram, {}, callback_at<7>);
  CLLIFE_CORE(clLinkProgram, {}, callback_at<6>);
  CLLIFE_CORE(clSetProgramReleaseCallback, {}, callback_at<1>);
  CLLIFE_CORE(clSetProgramSpecializationConstant, {});

  CLLIFE_CORE(clCreateKernel, {}, new_kernel);
  CLLIFE_CORE(clCloneKernel, {}, new_kernel);
  CLLIFE_CORE(clCreateKernelsInProgram, {}, kernels);
  CLLIFE_CORE(clSetKernelArg, {Call::set_value}, SetArgument{});

  CLLIFE_CORE(clSetMemObjectDestructorCallback, {}, callback_at<1>);
  CLLIFE_EXTENSION(clSetMemObjectDestructorAPPLE, {}, callback_at<1>);
  CLLIFE_CORE(clSetEventCallback, {Call::on_complete},
              [](InterceptedCall& call, auto, auto&... rest) { wrap_callback(call, rest...); });
  CLLIFE_CORE(clCreateUserEvent, {}, user_event);
  CLLIFE_CORE(clSetUserEventStatus, {}, [](InterceptedCall& call, auto, cl_int status) {
    if (status < CL_COMPLETE) call.row = Call::fail;
    if (status <= CL_COMPLETE && call.object(0) != nullptr) set_gate(*call.object(0), status < CL_COMPLETE);
  });
  CLLIFE_CORE(clCreateEventFromGLsyncKHR, {}, foreign_event);
  CLLIFE_CORE(clCreateEventFromEGLSyncKHR, {}, foreign_event);
  CLLIFE_EXTENSION(clCreateSemaphoreWithPropertiesKHR, {}, semaphore);
}

}  // namespace cllife::layer
