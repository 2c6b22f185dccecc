// Commands on memory objects, kernels and command-buffers, and the functions that wait for them.

#include "layer/callbacks.hpp"
#include "layer/kernels.hpp"
#include "layer/lock.hpp"
#include "layer/transfers.hpp"
#include "layer/wrap.hpp"
#include "support/remap.hpp"

namespace cllife::layer {
namespace {

void transfer(InterceptedCall& call, cl_bool blocking, const HostRectangle& host) {
  const bool to_host = info(*call.row).is(Effect::to_host);
  describe_transfer(call, blocking, to_host ? HostRectangle{} : host, to_host ? host : HostRectangle{});
}

constexpr auto linear = [](InterceptedCall& call, auto, auto, cl_bool blocking, auto, size_t size, const void* host,
                           auto&...) { transfer(call, blocking, {host, size}); };

constexpr auto rect = [](InterceptedCall& call, auto, auto, cl_bool blocking, auto, const size_t* origin,
                         const size_t* region, auto, auto, size_t row_pitch, size_t slice_pitch, const void* host,
                         auto&...) {
  transfer(call, blocking, HostRectangle::of_rect(host, origin, region, row_pitch, slice_pitch));
};

constexpr auto pixels = [](InterceptedCall& call, auto, cl_mem image, cl_bool blocking, auto, const size_t* region,
                           size_t row_pitch, size_t slice_pitch, const void* host, auto&...) {
  transfer(call, blocking, HostRectangle::of_image(image, host, region, row_pitch, slice_pitch));
};

constexpr auto map_image = [](InterceptedCall& call, auto, auto, cl_bool blocking, cl_map_flags flags, auto,
                              const size_t* region, const size_t* row_pitch, const size_t* slice_pitch, auto&...) {
  describe_map(call, blocking, flags, nullptr, [=]() -> size_t {
    if (region == nullptr || row_pitch == nullptr) return 0;
    return std::max(region[1] * *row_pitch, slice_pitch != nullptr ? region[2] * *slice_pitch : 0);
  });
};

constexpr auto task = [](InterceptedCall& call, auto&...) { launch(call, 1); };

constexpr auto range = [](InterceptedCall& call, auto, auto, cl_uint dimensions, auto, const size_t* sizes, auto&...) {
  launch(call, 1);
  const bool is_empty = sizes == nullptr || (dimensions <= 3 && std::ranges::contains(std::span(sizes, dimensions), 0));
  if (!is_empty) return;
  call.options |= Option::empty;
  call.accesses.clear();
};

constexpr auto native = [](InterceptedCall& call, auto, NativeKernel& function, void*& arguments, size_t& size,
                           cl_uint count, auto, const void**& places,
                           auto&...) { wrap_native_kernel(call, function, arguments, size, count, places); };

constexpr auto finish = [](InterceptedCall& call, auto) {
  const auto queue = call.first_queue();
  call.then = [queue, count = queue ? enqueued_so_far(*queue) : 0](InterceptedCall&) {
    queue ? synchronize(*queue, count) : forget_commands(std::nullopt);
  };
};

/// A wait comes after the signal that was last enqueued; with none yet, it may come after anything.
constexpr auto semaphores = [](InterceptedCall& call, auto, cl_uint count, auto&...) {
  call.before = [count](InterceptedCall& entered) {
    const CommandPtr& command = entered.command();
    for (size_t n = 1; command && n <= count && entered.owned(n) != nullptr; ++n) {
      const auto semaphore = entered.owned(n)->as<Semaphore>();
      if (!semaphore || entered.owned(n)->home.context != command->queue->context) continue;
      const Lock lock(mutex_of(command->queue->context));
      if (semaphore->is_shared) {
        command->after_unknown |= entered.row != Call::signal;
        if (entered.row == Call::signal) entered.then = [](InterceptedCall& done) { forget(done.command()); };
      } else if (entered.row == Call::signal) {
        semaphore->signal = command;
      } else if (semaphore->signal) {
        command->after.push_back(std::exchange(semaphore->signal, nullptr));
      } else {
        command->after_unknown = true;
      }
    }
  };
};

/// For a call whose first handle is the first of `count` queues. What is made starts as a copy of `source`, if any.
void make_command_buffer(InterceptedCall& call, cl_uint count, std::shared_ptr<Recording> source) {
  call.then = [count, source = std::move(source)](InterceptedCall& done) {
    if (done.made == nullptr) return;
    if (count > 1) cut_trace("the program makes a command-buffer for several queues");
    const auto recording = std::make_shared<Recording>();
    recording->queue = done.first_queue();
    recording->queue_object = Ref(done.object(0));
    done.made->detail = recording;
    if (!source) return;
    const Lock lock(mutex_of(done.home().context));
    recording->arguments = source->arguments;
    recording->held = source->held;
  };
}

constexpr auto command_buffer = [](InterceptedCall& call, cl_uint count, auto&...) {
  make_command_buffer(call, count, nullptr);
};

constexpr auto remap = [](InterceptedCall& call, auto, auto, cl_uint count, auto&...) {
  make_command_buffer(call, count, call.owned(0) != nullptr ? call.owned(0)->as<Recording>() : nullptr);
  call.add_first(call.object(1));
};

/// The recording functions got a third parameter in a later revision, so no header has their types for every driver.
/// Each takes at most this many words, and those that it does not take are passed on unused.
using Word = const void*;
using RecordingFunction = cl_int(CL_API_CALL*)(cl_command_buffer_khr, cl_command_queue, Word, Word, Word, Word, Word,
                                               Word, Word, Word, Word, Word, Word, Word, Word, Word);

/// In a description, the operands come right after the command-buffer, the queue and any properties.
constexpr auto recorded = [](InterceptedCall& call, auto, auto, Word third, Word fourth, Word fifth, auto&...) {
  const auto recording = call.owned(0) != nullptr ? call.owned(0)->as<Recording>() : nullptr;
  if (!recording) return;
  const CallInfo& row = info(*call.row);
  const bool has_properties = row.is(Effect::runs_kernel) || call.home().revision >= revision::takes_properties;
  const auto words = has_properties ? std::array{fourth, fifth} : std::array{third, fourth};
  for (uint8_t operand = 1; row.parameters[operand].exists(); ++operand) {
    const Word word = words[row.is(Effect::runs_kernel) || row.arguments[2].operand == operand ? 0 : 1];
    const Kinds expected = row.parameters[operand].kinds;
    if (!expected.meets(kinds::allocations)) {
      call.take(word, expected.meets(kinds::memory) ? kinds::memory : expected);
    } else if (!take_pointer(call, word, false)) {
      note_system_svm();
    }
  }
  record(call, recording);
};

}  // namespace

#define CLLIFE_RECORDING(name) api.add<RecordingFunction, struct name##_tag>(#name, std::nullopt, {}, recorded)

void add_command_functions(Api& api) {
  constexpr Version v1_0{1, 0};
  CLLIFE_CORE(clFlush, {});
  CLLIFE_CORE(clFinish, {}, finish);
  CLLIFE_CORE(clWaitForEvents, {});

  CLLIFE_CORE(clEnqueueReadBuffer, {}, linear);
  CLLIFE_CORE(clEnqueueWriteBuffer, {}, linear);
  CLLIFE_CORE(clEnqueueReadBufferRect, {}, rect);
  CLLIFE_CORE(clEnqueueWriteBufferRect, {}, rect);
  CLLIFE_CORE(clEnqueueReadImage, {}, pixels);
  CLLIFE_CORE(clEnqueueWriteImage, {}, pixels);
  CLLIFE_CORE(clEnqueueCopyBuffer, {});
  CLLIFE_CORE(clEnqueueCopyBufferRect, {});
  CLLIFE_CORE(clEnqueueCopyImage, {});
  CLLIFE_CORE(clEnqueueCopyImageToBuffer, {});
  CLLIFE_CORE(clEnqueueCopyBufferToImage, {});
  CLLIFE_CORE(clEnqueueFillBuffer, {});
  CLLIFE_CORE(clEnqueueFillImage, {});
  CLLIFE_CORE(clEnqueueMapBuffer, {},
              [](InterceptedCall& call, auto, auto, cl_bool blocking, cl_map_flags flags, auto, size_t size, auto&...) {
                describe_map(call, blocking, flags, nullptr, [size] { return size; });
              });
  CLLIFE_CORE(clEnqueueMapImage, {}, map_image);
  CLLIFE_CORE(clEnqueueUnmapMemObject, {},
              [](InterceptedCall& call, auto, auto, void* pointer, auto&...) { describe_unmap(call, pointer); });

  CLLIFE_CORE(clEnqueueMigrateMemObjects, {});
  CLLIFE_EXTENSION(clEnqueueMigrateMemObjectEXT, {Call::migrate});
  CLLIFE_CORE(clEnqueueAcquireGLObjects, {Call::migrate, v1_0});
  CLLIFE_CORE(clEnqueueReleaseGLObjects, {Call::migrate, v1_0});
  CLLIFE_CORE(clEnqueueAcquireEGLObjectsKHR, {Call::migrate});
  CLLIFE_CORE(clEnqueueReleaseEGLObjectsKHR, {Call::migrate});
  CLLIFE_EXTENSION(clEnqueueAcquireExternalMemObjectsKHR, {Call::migrate});
  CLLIFE_EXTENSION(clEnqueueReleaseExternalMemObjectsKHR, {Call::migrate});

  CLLIFE_CORE(clEnqueueMarker, {});
  CLLIFE_CORE(clEnqueueBarrier, {});
  CLLIFE_CORE(clEnqueueWaitForEvents, {});
  CLLIFE_CORE(clEnqueueMarkerWithWaitList, {});
  CLLIFE_CORE(clEnqueueBarrierWithWaitList, {});
  CLLIFE_EXTENSION(clEnqueueSignalSemaphoresKHR, {}, semaphores);
  CLLIFE_EXTENSION(clEnqueueWaitSemaphoresKHR, {}, semaphores);

  CLLIFE_CORE(clEnqueueNDRangeKernel, {}, range);
  CLLIFE_CORE(clEnqueueTask, {}, task);
  CLLIFE_CORE(clEnqueueNativeKernel, {}, native);

  CLLIFE_EXTENSION(clCreateCommandBufferKHR, {}, command_buffer);
  CLLIFE_EXTENSION(clRemapCommandBufferKHR, {}, remap);
  CLLIFE_RECORDING(clCommandNDRangeKernelKHR);
  CLLIFE_RECORDING(clCommandBarrierWithWaitListKHR);
  CLLIFE_RECORDING(clCommandCopyBufferKHR);
  CLLIFE_RECORDING(clCommandCopyBufferRectKHR);
  CLLIFE_RECORDING(clCommandCopyBufferToImageKHR);
  CLLIFE_RECORDING(clCommandCopyImageKHR);
  CLLIFE_RECORDING(clCommandCopyImageToBufferKHR);
  CLLIFE_RECORDING(clCommandFillBufferKHR);
  CLLIFE_RECORDING(clCommandFillImageKHR);
  CLLIFE_RECORDING(clCommandSVMMemcpyKHR);
  CLLIFE_RECORDING(clCommandSVMMemFillKHR);
  CLLIFE_EXTENSION(clFinalizeCommandBufferKHR, {});
  CLLIFE_EXTENSION(clEnqueueCommandBufferKHR, {}, [](InterceptedCall& call, cl_uint count, auto queues, auto&...) {
    if (const Object* submitted = call.owned(queues != nullptr ? count : 0)) submit(call, *submitted);
  });
}

}  // namespace cllife::layer
