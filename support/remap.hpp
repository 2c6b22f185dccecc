#pragma once

// cl_khr_command_buffer_multi_device, which is newer than the oldest headers that are supported.

#include <CL/cl_ext.h>

// NOLINTNEXTLINE(readability-identifier-naming,readability-redundant-declaration)
extern "C" cl_command_buffer_khr CL_API_CALL
clRemapCommandBufferKHR(cl_command_buffer_khr command_buffer, cl_bool automatic, cl_uint num_queues,
                        const cl_command_queue* queues, cl_uint num_handles, const cl_mutable_command_khr* handles,
                        cl_mutable_command_khr* handles_ret, cl_int* errcode_ret);

namespace cllife {

/// CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR, and its CL_COMMAND_BUFFER_PLATFORM_REMAP_QUEUES_KHR.
inline constexpr cl_platform_info platform_command_buffer_query = 0x0908;
inline constexpr cl_bitfield remap_capability = 1 << 1;

}  // namespace cllife
