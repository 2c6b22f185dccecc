#pragma once

// The Python frames of this thread, in a process that has CPython 3.8 to 3.15.
//
// The interpreter's lock is never taken, since that could deadlock the program. It is not needed: a thread's frames
// change only while that thread runs Python, they hold their code objects, and code objects and strings never change.

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>

namespace cllife::layer::python {

struct Frame {
  /// Tells this place from any other, even after its code object has been freed and the address reused.
  uint64_t hash() const;
  std::string function() const;
  std::string file() const;
  int line() const;

  const char* code;
  int instruction;  ///< In bytes.
};
using Frames = absl::InlinedVector<Frame, 32>;

/// Some code of the interpreter, if there is one whose frames can be read.
inline const void* interpreter = nullptr;
void find_interpreter();

/// Innermost first. None on a thread that runs no Python, and once the interpreter has begun to shut down.
Frames frames();

}  // namespace cllife::layer::python
