#pragma once

#include <string>
#include <vector>

#include "fuzz/gist.hpp"
#include "report/summary.hpp"

namespace cllife {

/// What tells one cause from another, as near as can be told from outside a driver.
struct Cause {
  std::string symptom;
  Gist gist;   ///< The outline of the minimized program.
  bool fails;  ///< It fails a user event. Without a command behind that, this is too common to be part of a gist.
  std::string place;
  bool flaky;

  Cause(const Finding& finding, const Trace& trace, const Program& minimal, bool is_flaky);
  explicit Cause(const Case& item);
  /// Whether it has anything beyond its symptom.
  bool is_particular() const { return gist.any() || fails || !place.empty(); }
  bool same_as(const Cause& other) const;
};

/// For a crash, the signal and the driver's top frames; for a hang inside a callback, which sort it is; for a
/// destructor that was lost in a race, that; else empty.
std::string place_of(const Finding& finding, const Trace& trace);

/// A name for a finding's folder that is the same on every machine, such as "crash-3f9a".
std::string name_for(const Case& item);

/// `name`, or one like it that no entry has.
std::string unused_name(std::string name, const std::vector<Entry>& entries);

/// Of two cases with one cause, the greater makes the better report: it shows at all, shows every time, and is short.
std::tuple<bool, bool, int64_t> quality(const Case& item);

/// Adds `shape` to a case, unless it has it or has too many.
bool add_shape(Case& item, const Program& shape);
/// Makes one case of two with one cause: the better, or else `other` if `replace` says so, with the shapes of both that
/// were reproduced. True if that is `other`.
bool absorb(Case& kept, Case other, bool replace = false);

}  // namespace cllife
