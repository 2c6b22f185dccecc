#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/machine.hpp"

namespace cllife {

/// One step towards a simpler program: the statements to leave out, or one to replace. It gives a legal program that is
/// strictly simpler, or nothing.
using Shrink = std::function<std::optional<Machine>()>;

/// All steps from `program`, the largest first. They refer to it, so it must outlive them.
std::vector<Shrink> shrinks(const Program& program, Support support);

/// Takes steps for as long as one keeps `fails` true, or until `give_up` says so. `fails` may be flaky: a step that is
/// missed only leaves the result larger.
Machine shrink(Machine plan, const std::function<bool(const Machine&)>& fails, const std::function<bool()>& give_up);

/// Some statements with only what they need in order to be legal, which is often all that a failure in one needs.
Machine slice(const Machine& plan, const IdList& statements);
/// The slice of each written statement together with `culprit`, which may be none; the simplest first.
std::vector<Machine> slices_beside(const Machine& plan, Id culprit);

/// A seeded schedule with ever fewer of its change points, down to none.
std::vector<Schedule> with_fewer_changes(Schedule schedule);

/// What shrinking lowers.
uint64_t complexity(const Program& program);

}  // namespace cllife
