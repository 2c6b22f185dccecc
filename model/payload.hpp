#pragma once

// The data that programs move about, on which the model, the runner and the C writer agree.

#include <cstdint>
#include <string_view>

#include "model/calls.hpp"
#include "model/id.hpp"

namespace cllife::payload {

/// A command touches the first `words` words of each object that it names, and they all have one value.
inline constexpr size_t words = 16;
inline constexpr size_t size = words * sizeof(uint32_t);
inline constexpr size_t buffer_size = 1024;
/// Where an `upper` sub-buffer starts. It suits the base address alignment of every driver tried.
inline constexpr size_t upper_offset = 512;

/// What an operation writes, fills in or adds.
constexpr uint32_t value_of(Id id) { return 100 * (index(id) + 1); }

/// Written over an input as soon as the call that took it has returned.
inline constexpr uint32_t scribble = 0x5C000000;
/// Written over host memory that the program takes back, and into a read's destination before the read.
inline constexpr uint32_t poison = 0x7E7E7E7E;
/// What `fail` sets a user event to. It is no error code of the API.
inline constexpr int32_t failure = -777;
/// How long a slow native kernel takes.
inline constexpr unsigned slow_microseconds = 300;

/// Makes glibc overwrite freed memory, so that a use after free shows. What it keeps in its per-thread cache it would
/// not.
inline constexpr std::string_view poisoned_heap = "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0";

struct KernelSource {
  std::string_view name;
  std::string_view text;
  uint8_t parameters;
};

constexpr KernelSource kernel(Options options) {
  if (options.has(Option::slow)) {
    return {"slow_bump",
            "kernel void slow_bump(global uint* data) {\n"
            "  for (volatile uint spin = 0; spin < 2000; ++spin) {}\n"
            "  data[get_global_id(0)] += 1;\n"
            "}\n",
            1};
  }
  if (options.has(Option::add)) {
    return {"add", "kernel void add(global uint* data, uint step) { data[get_global_id(0)] += step; }\n", 2};
  }
  if (options.has(Option::sample)) {
    return {"sample",
            "#ifdef __IMAGE_SUPPORT__\n"
            "kernel void sample(global uint* data, read_only image2d_t image, sampler_t sampler) {\n"
            "  data[get_global_id(0)] = read_imageui(image, sampler, (int2)(0, 0)).x;\n"
            "}\n"
            "#endif\n",
            3};
  }
  if (options.has(Option::speak)) {
    return {"speak", "#ifdef cl_arm_printf\nkernel void speak() { printf(\"cllife\\n\"); }\n#endif\n", 0};
  }
  return {"bump", "kernel void bump(global uint* data) { data[get_global_id(0)] += 1; }\n", 1};
}

/// The source of a program whose options make it fail; empty for the others, which hold the kernels above.
constexpr std::string_view failing_source(Options options) {
  if (options.has(Option::broken)) return "#error this program is meant not to build\n";
  return options.has(Option::unresolved) ? "void missing(void);\nkernel void bump() { missing(); }\n" : "";
}

}  // namespace cllife::payload
