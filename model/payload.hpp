#pragma once

// The data that programs move about, on which the model, the runner and the C writer agree.

#include <cstdint>
#include <string_view>

#include "model/calls.hpp"
#include "model/id.hpp"

namespace cllife::payload {

/// Memory is touched in cells of `words` words that all have one value. In an image, a cell is four pixels.
inline constexpr size_t words = 16;
inline constexpr size_t cell = words * sizeof(uint32_t);
inline constexpr size_t pixels = 4;
inline constexpr size_t max_size = 64 * cell;
/// A sub-buffer starts at a multiple of this, which suits the base address alignment of every driver tried.
inline constexpr size_t alignment = 512;
/// Of the range of a launch, so that no work-group outgrows the local memory of `stage`.
inline constexpr size_t max_launch = 1024;

/// What an operation writes, fills in or adds.
constexpr uint32_t value_of(Id id) { return 100 * (index(id) + 1); }
/// What the model predicts for a cell that may hold anything.
inline constexpr uint32_t unknown = 0;

/// Written over an input as soon as the call that took it has returned.
inline constexpr uint32_t scribble = 0x5C000000;
/// Written over host memory that the program takes back, and into a read's destination before the read.
inline constexpr uint32_t poison = 0x7E7E7E7E;
/// How long a slow native kernel takes.
inline constexpr unsigned slow_microseconds = 300;
/// The room for an answer that is not judged, and for the objects of a call that makes any number.
inline constexpr size_t scratch_size = size_t{1} << 16;
inline constexpr size_t max_transients = 1024;

/// Makes glibc overwrite freed memory, so that a use after free shows. What it keeps in its per-thread cache it would
/// not.
inline constexpr std::string_view poisoned_heap = "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0";

struct KernelSource {
  std::string_view name;
  std::string_view text;
  std::array<KernelParameter, kernel_slots> parameters;
};

constexpr KernelSource kernel(Options options) {
  using enum KernelParameter;
  if (options.has(Option::slow)) {
    return {"slow_bump",
            "kernel void slow_bump(global uint* data) {\n"
            "  for (volatile uint spin = 0; spin < 2000; ++spin) {}\n"
            "  data[get_global_id(0)] += 1;\n"
            "}\n",
            {data, none, none, indirect}};
  }
  if (options.has(Option::add)) {
    return {"add",
            "kernel void add(global uint* data, uint step) { data[get_global_id(0)] += step; }\n",
            {data, value, none, indirect}};
  }
  if (options.has(Option::sample)) {
    return {"sample",
            "#ifdef __IMAGE_SUPPORT__\n"
            "kernel void sample(global uint* data, read_only image2d_t image, sampler_t sampler) {\n"
            "  data[get_global_id(0)] = read_imageui(image, sampler, (int2)(0, 0)).x;\n"
            "}\n"
            "#endif\n",
            {data, image, sampler, indirect}};
  }
  if (options.has(Option::stage)) {
    return {"stage",
            "kernel void stage(global uint* data, global const uint* extra, local uint* scratch) {\n"
            "  local uint own[256];\n"
            "  scratch[get_local_id(0)] = extra ? extra[0] : 1;\n"
            "  own[get_local_id(0)] = scratch[get_local_id(0)];\n"
            "  barrier(CLK_LOCAL_MEM_FENCE);\n"
            "  data[get_global_id(0)] += own[0];\n"
            "}\n",
            {data, extra, local, indirect}};
  }
  if (options.has(Option::speak)) {
    return {"speak", "#ifdef cl_arm_printf\nkernel void speak() { printf(\"cllife\\n\"); }\n#endif\n", {}};
  }
  return {
      "bump", "kernel void bump(global uint* data) { data[get_global_id(0)] += 1; }\n", {data, none, none, indirect}};
}

/// The source of a program that does not hold the kernels above; empty for the others.
constexpr std::string_view other_source(Options options) {
  if (options.has(Option::broken)) return "#error this program is meant not to build\n";
  if (options.has(Option::helper)) return "typedef uint word;\n";
  return options.has(Option::unresolved) ? "void missing(void);\nkernel void bump() { missing(); }\n" : "";
}

/// What the kernels' source starts with, so that a header that is given to the compiler is also read.
inline constexpr std::string_view include_header = "#ifdef HEADER\n#include \"header.h\"\n#endif\n";

/// `bump` in SPIR-V 1.0, with the 1 that it adds as specialization constant 1.
// clang-format off
inline constexpr auto bump_module = std::to_array<uint32_t>({
    0x07230203, 0x00010000, 0, 18, 0,                 // Magic, version, generator, bound, schema.
    0x00020011, 4, 0x00020011, 6, 0x00020011, 11,     // OpCapability Addresses, Kernel, Int64
    0x0003000e, 2, 2,                                 // OpMemoryModel Physical64 OpenCL
    0x0006000f, 6, 10, 0x706d7562, 0, 9,              // OpEntryPoint Kernel %10 "bump" %9
    0x00040047, 9, 11, 28, 0x00030047, 9, 22,         // OpDecorate %9 BuiltIn GlobalInvocationId, Constant
    0x00040047, 8, 1, 1,                              // OpDecorate %8 SpecId 1
    0x00040015, 1, 64, 0, 0x00040015, 2, 32, 0,       // %1 = ulong, %2 = uint
    0x00040017, 3, 1, 3, 0x00040020, 4, 1, 3,         // %3 = ulong3, %4 = its Input pointer
    0x00020013, 5, 0x00040020, 6, 5, 2,               // %5 = void, %6 = global uint*
    0x00040021, 7, 5, 6,                              // %7 = void(%6)
    0x00040032, 2, 8, 1,                              // %8 = OpSpecConstant 1
    0x0004003b, 4, 9, 1,                              // %9 = OpVariable Input
    0x00050036, 5, 10, 0, 7, 0x00030037, 6, 11,       // %10 = OpFunction, %11 = its parameter
    0x000200f8, 12,                                   // OpLabel
    0x0004003d, 3, 13, 9, 0x00050051, 1, 14, 13, 0,   // %14 = get_global_id(0)
    0x00050046, 6, 15, 11, 14,                        // %15 = &%11[%14]
    0x0004003d, 2, 16, 15, 0x00050080, 2, 17, 16, 8,  // %17 = *%15 + %8
    0x0003003e, 15, 17, 0x000100fd, 0x00010038,       // OpStore, OpReturn, OpFunctionEnd
});
// clang-format on

}  // namespace cllife::payload
