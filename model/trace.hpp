#pragma once

#include <cstdint>
#include <ranges>
#include <string>
#include <vector>

#include "model/driver.hpp"
#include "model/program.hpp"

namespace cllife {

/// The position of a record in its trace, taken from one atomic counter.
enum class Stamp : uint32_t { never = UINT32_MAX };
constexpr uint32_t index(Stamp stamp) { return static_cast<uint32_t>(stamp); }

enum class Tag : uint8_t {
  empty,     ///< A stamp that was taken and never written: the trace ends here.
  call,      ///< Stamped before the call is made.
  ret,       ///< Stamped after it has returned. `code`: its error code. `value`: its handle or answer.
  callback,  ///< `op` registered it. `code`: the status that it was handed. `value`: the handle.
  callback_end,
  data,  ///< `op` is what was checked. `code`: the expected word. `value`: the first word that differs, if any,
         ///< with the number of its cell in the upper half.
};

enum class Check : uint8_t {
  contents,     ///< What a read or a map showed.
  untouched,    ///< The destination of a read that was terminated.
  freed,        ///< Host memory that the program has taken back.
  map_pointer,  ///< The offset of a mapped pointer from the host pointer.
};

struct Record {
  Tag tag = Tag::empty;
  Intent intent = Intent::none;   ///< Of a callback.
  Check check = Check::contents;  ///< Of a data record.
  uint32_t thread = 0;            ///< 0 is the main thread.
  Id op = Id::none;
  int32_t code = 0;
  uint64_t value = 0;
  bool operator==(const Record&) const = default;
};
static_assert(sizeof(Record) == 24);

enum class Ending : uint8_t {
  complete,
  abandoned,  ///< A call failed, or something was not supported, so the rest of the program was skipped.
  crash,
  hang,
  cut,  ///< The rest is missing.
};

/// Who made the calls.
enum class Origin : uint8_t {
  program,      ///< A program that is legal under every schedule.
  probe,        ///< A program that may be illegal.
  application,  ///< Anything under the layer. A call that fails may be its own fault, and is taken to have done
                ///< nothing.
};

/// What was seen of one run. `ops` may hold operations that never ran.
struct Trace : Listing {
  Driver driver;
  Origin origin = Origin::program;
  std::optional<Rule> question;  ///< Of a probe.
  uint64_t root_device = 0;      ///< Its handle, or 0 where it is not known.
  std::vector<Record> records;
  Ending ending = Ending::complete;
  std::string cause;                ///< The signal of a crash, or why the run was abandoned or cut.
  std::vector<std::string> frames;  ///< Of a crash, or of what allocated a leak; innermost first.
  uint64_t leaked = 0;              ///< The bytes that the heap grew by each time the program was repeated.

  /// Of the file that it was read from: where each run of records on successive lines starts.
  std::vector<std::pair<Stamp, uint32_t>> lines;

  /// 0 for a trace that was not read from a file.
  uint32_t line_of(Stamp stamp) const {
    for (const auto& [first, line] : lines | std::views::reverse) {
      if (first <= stamp) return line + (index(stamp) - index(first));
    }
    return 0;
  }
};

}  // namespace cllife
