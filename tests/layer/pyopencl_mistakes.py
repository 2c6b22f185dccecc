"""Mistakes that all reach the driver through the same lines of the binding."""

import threading

import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
other_queue = cl.CommandQueue(cl.Context(context.devices))
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
called = threading.Event()


def read(through):
    try:
        cl.enqueue_copy(through, bytearray(4), buffer)  # blamed # blamed # blamed
    except cl.LogicError:
        called.set()


def hin():
    read(other_queue)


def zurück():
    read(other_queue)


for _ in range(3):
    hin()
zurück()
called.clear()
marker = cl.enqueue_marker(queue)
marker.set_callback(cl.command_execution_status.COMPLETE, lambda _: read(other_queue))
queue.finish()
called.wait()
