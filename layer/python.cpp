#include "layer/python.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string_view>

namespace cllife::layer::python {
namespace {

/// Offsets in CPython's structures on a 64-bit machine. They are fixed within a minor version.
struct Layout {
  long minor;
  size_t frame;                     ///< In the thread's state.
  std::optional<size_t> in_cframe;  ///< Where that names a C frame, which names the frame.
  size_t previous;                  ///< In a frame, like the next two.
  size_t code;
  size_t instruction;  ///< From 3.12 on there is a function for it.
  size_t file;         ///< In a code object, after its header. The function's name comes next.
};
constexpr auto layouts = std::to_array<Layout>({{8, 24, {}, 24, 32, 104, 88},
                                                {9, 24, {}, 24, 32, 104, 88},
                                                {10, 24, {}, 24, 32, 96, 88},
                                                {11, 56, 8, 48, 32, 56, 96},
                                                {12, 56, 0, 8, 0, 0, 96},
                                                {13, 72, {}, 8, 0, 0, 96},
                                                {14, 72, {}, 8, 0, 0, 96},
                                                {15, 72, {}, 8, 0, 0, 96}});
constexpr size_t instructions_in_3_11 = 184;
constexpr size_t max_frames = 32;

Layout layout;
size_t header_size = 16;  ///< Of every object. It ends with the type.

// These only read, or store a string's hash in it, so they need no lock.
const char* (*this_thread)();
int (*is_initialized)();
int (*line_at)(const char* code, int instruction);
int (*instruction_of)(const char* frame);
ssize_t (*hash_of)(const char* text);
ssize_t (*length_of)(const char* text);
uint32_t (*character_at)(const char* text, ssize_t index);
const char* code_type;

template <typename T = const char*>
T field(const char* object, size_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), object + offset, sizeof value);
  return value;
}

template <typename Pointer>
bool bind(Pointer& pointer, const char* name) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  return pointer != nullptr;
}

const char* file_of(const char* code) { return field(code, header_size + layout.file); }
const char* name_of(const char* code) { return field(code, header_size + layout.file + sizeof(void*)); }

std::string utf8(const char* text) {
  std::string bytes;
  for (ssize_t i = 0, length = length_of(text); i < length; ++i) {
    const uint32_t letter = character_at(text, i);
    // Python keeps a path's bytes that are not UTF-8 as surrogates.
    const bool is_byte = letter < 0x80 || (letter >= 0xDC80 && letter <= 0xDCFF);
    const int more = is_byte ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    bytes += static_cast<char>(is_byte ? letter : 0xF80U >> more | letter >> 6 * more);
    for (int part = more - 1; part >= 0; --part) bytes += static_cast<char>(0x80 | (letter >> 6 * part & 0x3F));
  }
  return bytes;
}

int instruction_in(const char* frame, const char* code) {
  if (layout.minor >= 12) return instruction_of(frame);
  if (layout.minor == 11) return static_cast<int>(field(frame, layout.instruction) - (code + instructions_in_3_11));
  return field<int>(frame, layout.instruction) * (layout.minor == 10 ? 2 : 1);
}

}  // namespace

uint64_t Frame::hash() const {
  return std::rotl(static_cast<uint64_t>(hash_of(file_of(code))), 17) ^ static_cast<uint64_t>(hash_of(name_of(code))) ^
         static_cast<uint64_t>(line());
}
std::string Frame::function() const { return utf8(name_of(code)); }
std::string Frame::file() const { return utf8(file_of(code)); }
int Frame::line() const { return std::max(line_at(code, instruction), 0); }

void find_interpreter() {
  const char* (*version_of)() = nullptr;
  const bool found = sizeof(void*) == 8 && bind(version_of, "Py_GetVersion") &&
                     bind(this_thread, "PyGILState_GetThisThreadState") && bind(is_initialized, "Py_IsInitialized") &&
                     bind(line_at, "PyCode_Addr2Line") && bind(hash_of, "PyObject_Hash") &&
                     bind(length_of, "PyUnicode_GetLength") && bind(character_at, "PyUnicode_ReadChar") &&
                     bind(code_type, "PyCode_Type");
  bind(instruction_of, "PyUnstable_InterpreterFrame_GetLasti");
  // Only a free-threaded build has the first. Up to 3.12, one with the second has a longer header for tracing
  // references.
  if (dlsym(RTLD_DEFAULT, "_Py_MergeZeroLocalRefcount") != nullptr) header_size = 32;
  const bool traces_references = dlsym(RTLD_DEFAULT, "_Py_ForgetReference") != nullptr;
  dlerror();
  if (!found || !std::string_view(version_of()).starts_with("3.")) return;
  const auto* known = std::ranges::find(layouts, std::strtol(version_of() + 2, nullptr, 10), &Layout::minor);
  if (known == layouts.end() || (known->minor >= 12 && instruction_of == nullptr) ||
      (known->minor <= 12 && traces_references))
    return;
  layout = *known;
  // Unlike a function's address, this cannot be that of a stub in another module.
  interpreter = version_of();
}

Frames frames() {
  Frames found;
  const char* thread = interpreter != nullptr && is_initialized() != 0 ? this_thread() : nullptr;
  const char* frame = thread != nullptr ? field(thread, layout.frame) : nullptr;
  if (frame != nullptr && layout.in_cframe) frame = field(frame, *layout.in_cframe);
  for (; frame != nullptr && found.size() < max_frames; frame = field(frame, layout.previous)) {
    // From 3.14 on the reference has a tag in its lowest bits.
    const auto* code = reinterpret_cast<const char*>(field<uintptr_t>(frame, layout.code) & ~uintptr_t{7});
    if (code == nullptr || field(code, header_size - sizeof(void*)) != code_type) continue;
    // In 3.12 the frame that stands for a call from C has code too, named "<interpreter trampoline>".
    if (layout.minor == 12 && field<char>(frame, 70) == 3) continue;
    found.push_back({code, instruction_in(frame, code)});
  }
  return found;
}

}  // namespace cllife::layer::python
