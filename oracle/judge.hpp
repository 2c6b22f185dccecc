#pragma once

#include "model/trace.hpp"
#include "oracle/finding.hpp"

namespace cllife {

/// That of a leak, which shows only if the runner is asked to look for it.
inline constexpr std::string_view leak_symptom = "the heap grows";

enum class Rigour : uint8_t {
  quick,       ///< Z3 takes only what the graph cannot settle.
  confirm,     ///< Z3 also confirms each ordering finding, and cuts it down to a minimal core.
  cross_check  ///< Z3 also solves the whole trace. A disagreement with the graph is reported as inconclusive.
};

/// Judges the driver's side of a trace. Throws InputError for a trace that is malformed, or whose calls break an
/// application rule. A probe yields only notes.
Judgement judge(const Trace& trace, Rigour rigour = Rigour::confirm);

}  // namespace cllife
