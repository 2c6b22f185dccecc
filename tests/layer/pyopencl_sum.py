"""Arrays, a kernel, a mapping, non-blocking copies and a callback, as PyOpenCL's users write them."""

import threading

import numpy as np
import pyopencl as cl
import pyopencl.array


def main():
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    host = np.arange(1000, dtype=np.float32)
    on_device = cl.array.to_device(queue, host, async_=True)
    print((on_device + on_device).get().sum())

    buffer = cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)
    mapped, _ = cl.enqueue_map_buffer(queue, buffer, cl.map_flags.READ, 0, host.shape, host.dtype)
    with mapped.base:
        print(mapped.sum())

    copy = np.empty_like(host)
    event = cl.enqueue_copy(queue, copy, buffer, is_blocking=False)
    done = threading.Event()
    event.set_callback(cl.command_execution_status.COMPLETE, lambda _: done.set())
    queue.finish()
    done.wait()
    print(copy.sum(), event.command_queue == queue)


main()
