// Commands on memory objects, kernels and command-buffers, and the functions that wait for them.

#include "layer/callbacks.hpp"
#include "layer/kernels.hpp"
#include "layer/lock.hpp"
#include "layer/transfers.hpp"
#include "layer/wrap.hpp"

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

constexpr auto kernel = [](InterceptedCall& call, auto&...) { launch(call, 1); };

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

constexpr auto command_buffer = [](InterceptedCall& call, auto&...) {
  call.then = [](InterceptedCall& done) {
    if (done.made == nullptr) return;
    const auto recording = std::make_shared<Recording>();
    if (const Object* queue = done.object(0)) recording->queue = queue->as<Queue>();
    done.made->detail = recording;
  };
};

}  // namespace

void add_command_functions(Api& api) {
  constexpr Version v1_0{1, 0};
  constexpr Version v1_1{1, 1};
  CLLIFE_CORE(clFlush, {Call::flush}, [](InterceptedCall& call, auto) { call.flush(); });
  CLLIFE_CORE(clFinish, {Call::finish}, finish);
  CLLIFE_CORE(clWaitForEvents, {Call::wait});

  CLLIFE_CORE(clEnqueueReadBuffer, {Call::read}, linear);
  CLLIFE_CORE(clEnqueueWriteBuffer, {Call::write}, linear);
  CLLIFE_CORE(clEnqueueReadBufferRect, {Call::read, v1_1}, rect);
  CLLIFE_CORE(clEnqueueWriteBufferRect, {Call::write, v1_1}, rect);
  CLLIFE_CORE(clEnqueueReadImage, {Call::read_image}, pixels);
  CLLIFE_CORE(clEnqueueWriteImage, {Call::write_image}, pixels);
  CLLIFE_CORE(clEnqueueCopyBuffer, {Call::copy});
  CLLIFE_CORE(clEnqueueCopyBufferRect, {Call::copy, v1_1});
  CLLIFE_CORE(clEnqueueCopyImage, {Call::copy});
  CLLIFE_CORE(clEnqueueCopyImageToBuffer, {Call::copy});
  CLLIFE_CORE(clEnqueueCopyBufferToImage, {Call::copy_to_image});
  CLLIFE_CORE(clEnqueueFillBuffer, {Call::fill});
  CLLIFE_CORE(clEnqueueFillImage, {Call::fill_image});
  CLLIFE_CORE(clEnqueueMapBuffer, {Call::map},
              [](InterceptedCall& call, auto, auto, cl_bool blocking, cl_map_flags flags, auto, size_t size, auto&...) {
                describe_map(call, blocking, flags, nullptr, [size] { return size; });
              });
  CLLIFE_CORE(clEnqueueMapImage, {Call::map}, map_image);
  CLLIFE_CORE(clEnqueueUnmapMemObject, {Call::unmap},
              [](InterceptedCall& call, auto, auto, void* pointer, auto&...) { describe_unmap(call, pointer); });

  CLLIFE_CORE(clEnqueueMigrateMemObjects, {Call::migrate});
  CLLIFE_EXTENSION(clEnqueueMigrateMemObjectEXT, {Call::migrate});
  CLLIFE_CORE(clEnqueueAcquireGLObjects, {Call::migrate, v1_0});
  CLLIFE_CORE(clEnqueueReleaseGLObjects, {Call::migrate, v1_0});
  CLLIFE_CORE(clEnqueueAcquireEGLObjectsKHR, {Call::migrate});
  CLLIFE_CORE(clEnqueueReleaseEGLObjectsKHR, {Call::migrate});
  CLLIFE_EXTENSION(clEnqueueAcquireExternalMemObjectsKHR, {Call::migrate});
  CLLIFE_EXTENSION(clEnqueueReleaseExternalMemObjectsKHR, {Call::migrate});

  CLLIFE_CORE(clEnqueueMarker, {Call::old_marker});
  CLLIFE_CORE(clEnqueueBarrier, {Call::old_barrier});
  CLLIFE_CORE(clEnqueueWaitForEvents, {Call::barrier, v1_0});
  CLLIFE_CORE(clEnqueueMarkerWithWaitList, {Call::marker});
  CLLIFE_CORE(clEnqueueBarrierWithWaitList, {Call::barrier});
  CLLIFE_EXTENSION(clEnqueueSignalSemaphoresKHR, {Call::signal}, semaphores);
  CLLIFE_EXTENSION(clEnqueueWaitSemaphoresKHR, {Call::wait_semaphore}, semaphores);

  CLLIFE_CORE(clEnqueueNDRangeKernel, {Call::launch}, kernel);
  CLLIFE_CORE(clEnqueueTask, {Call::launch}, kernel);
  CLLIFE_CORE(clEnqueueNativeKernel, {Call::native}, native);

  // The other recording functions changed their signatures between revisions, and are left alone.
  CLLIFE_EXTENSION(clCreateCommandBufferKHR, {Call::command_buffer}, command_buffer);
  CLLIFE_EXTENSION(clCommandNDRangeKernelKHR, {Call::record},
                   [](InterceptedCall& call, auto&...) { record_launch(call); });
  CLLIFE_EXTENSION(clFinalizeCommandBufferKHR, {Call::finalize});
  CLLIFE_EXTENSION(clEnqueueCommandBufferKHR, {Call::submit},
                   [](InterceptedCall& call, cl_uint count, auto queues, auto&...) {
                     if (const Object* submitted = call.owned(queues != nullptr ? count : 0)) submit(call, *submitted);
                   });
}

}  // namespace cllife::layer
