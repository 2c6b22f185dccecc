#pragma once

#include <bitset>
#include <memory>
#include <span>
#include <utility>

#include "model/program.hpp"

namespace cllife {

using Calls = std::bitset<max_calls>;

/// What some statements are made of. A program that lacks any of a shape's needs no closer look.
struct Ingredients {
  Calls calls;
  Options options;

  void add(const Op& op) {
    calls[static_cast<size_t>(op.call)] = calls[static_cast<size_t>(op.form().call)] = true;
    options |= op.options;
  }
  bool covers(const Ingredients& other) const { return (other.calls & ~calls).none() && options.covers(other.options); }
};

/// A minimized program, as a pattern. A program contains it if it makes the same calls on the same objects in the same
/// order, whatever else it does. Since shrinking has tried the simpler forms, `marker` stands for any command, `read`
/// for any on a buffer, `buffer` for a sub-buffer too, `kernel` for a clone, and `status` in a callback for any call
/// that names the event. An option or a number that is absent may be present, and a number may have any
/// other value than its usual one. Copies share their parts.
class Shape {
 public:
  explicit Shape(Program pattern) : parts_(std::make_shared<Parts>(std::move(pattern))) {}

  /// A match whose last statement is `op`, which is or would be statement `id` of `plan`. It gives the last statement
  /// of the match that is no clean-up, or none.
  Id ends_at(const Listing& plan, Id id, const Op& op) const;
  const Ingredients& needs() const { return parts_->needs; }
  bool may_end_with(Call call) const { return parts_->last_calls[std::to_underlying(call)]; }
  const Program& pattern() const { return parts_->pattern; }
  const std::string& text() const { return parts_->text; }

 private:
  class Matcher;
  struct Parts {
    explicit Parts(Program program);

    Program pattern;
    std::string text;
    std::vector<Id> actions;  ///< Statements whose order matters. The others only make objects for these.
    ById<Calls> fitting;      ///< What each statement stands for.
    IdList outliving;         ///< If it ends in a release: what was made from that object, and is still owned then.
    Ingredients needs;
    Calls last_calls;
  };

  std::shared_ptr<const Parts> parts_;
};

/// The clean-up counts as part of `plan`.
bool contains_any(const Listing& plan, std::span<const Shape> shapes);

}  // namespace cllife
