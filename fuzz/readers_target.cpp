// A libFuzzer target for cllife's own readers. Any input is read or refused, and what is read can be used.

#include "known/known_bugs.hpp"
#include "model/error.hpp"
#include "model/machine.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cllife;
  const std::string text(reinterpret_cast<const char*>(data), size);
  try {
    if (text.starts_with('{')) {
      judge(parse_trace(text));
    } else if (text.contains("[[bug]]")) {
      parse_known_bugs(text);
    } else {
      const Program program = parse_program(text);
      if (parse_program(to_text(program)) != program) std::abort();
      admit(program);
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}
