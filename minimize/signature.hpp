#pragma once

// A failure's identity. Two failures are the same if their signatures are equal, and by no other test.

#include <string>

#include "oracle/reproducer.hpp"

namespace cllife {

/// The kind of a crash and where it happened, as in "SIGSEGV in pocl_broadcast < pocl_update_event". It needs no
/// minimizing. Empty for any other failure, and for a crash whose place says nothing, as on a corrupted heap.
std::string crash_signature(const Finding& finding, const Trace& trace);

/// What needs no minimizing: that of a crash; or, where a call that must be refused gives a wrong answer, the rule, the
/// symptom, the function and what is wrong with its arguments. Empty otherwise.
std::string early_signature(const Finding& finding, const Trace& trace);

/// The rule, the symptom and the ingredients of a minimized program, as in "hang: a call never returns: fail, then
/// command". The ingredients leave out how the program sets the scene and looks at the result.
std::string program_signature(const Finding& finding, const Program& minimal);

/// The early signature if there is one, and else the program's.
std::string signature_of(const Finding& finding, const Trace& trace, const Program& minimal);
std::string signature_of(const Reproducer& item);

/// A name for a finding's folder that is the same in every campaign, such as "crash-3f9a01".
std::string name_for(Rule rule, std::string_view signature);
/// Under 100 characters.
std::string title_of(const Reproducer& item);

/// As in "AddressSanitizer"; empty if the trace does not end in a sanitizer's report.
std::string sanitizer_of(const Trace& trace);

/// Whether a signature is that of a sanitizer's report after which a worker can go on, such as a data race. One program
/// may have many of those. So a shape neither identifies one, nor is avoided for it.
bool is_recoverable_report(std::string_view signature);

/// The signal, the exit status or the sanitizer's error.
std::string kind_of_crash(const Trace& trace);
/// The OpenCL function in which a failure showed; empty if there is none.
std::string open_function(const Finding& finding, const Trace& trace);
/// The program that a reproducer's signature and title speak of.
Program minimal_of(const Reproducer& item);

}  // namespace cllife
