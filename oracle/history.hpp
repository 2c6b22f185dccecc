#pragma once

#include <map>
#include <span>
#include <vector>

#include "model/machine.hpp"
#include "model/trace.hpp"
#include "oracle/moment.hpp"

namespace cllife {

/// Failures that any call or command may have, or that depend on limits of the device.
bool lacks_resources(int32_t code);

/// A trace, indexed by operation. Without a trace, it stands for any successful run of a program.
class History {
 public:
  struct Life {
    Stamp entered = Stamp::never;
    Stamp returned = Stamp::never;
    Stamp began = Stamp::never;  ///< Its callback's first call; the last, for a context's error callback.
    Stamp ended = Stamp::never;
    Stamp dropped = Stamp::never;  ///< The entry of the release that dropped it.
    /// Of a command, when a wait for it returned. Of a user event, when its status was set.
    Stamp settled = Stamp::never;
    Id context = Id::none;
    int32_t owned = 0;  ///< At the end. Of a `count` query: the least that was owned during it.
    uint32_t used = 0;  ///< Where its part of `used_` starts.
    uint16_t used_count = 0;
    bool failed : 1 = false;
    bool watched : 1 = false;    ///< Some destructor depends on when this object goes.
    bool argument : 1 = false;   ///< A wait for the destructor of something that is an owned kernel's argument.
    bool doomed : 1 = false;     ///< A user event that failed, or a command that lists one.
    bool tainted : 1 = false;    ///< A context in which a command was terminated.
    bool exhausted : 1 = false;  ///< A context in which a command failed for lack of resources.
    bool at_risk : 1 = false;    ///< A context that may have been deleted with commands pending.
    bool refusing : 1 = false;   ///< A context in which a spoiled call was made.
    bool holding : 1 = false;    ///< A context with a command-buffer that is relied on to hold what it names.
    bool attached : 1 = false;   ///< A program that has had a kernel.
    bool in_turns : 1 = false;   ///< A context with a program that was built again, for one device.
    bool built : 1 = false;      ///< A program.
  };

  /// Throws InputError if the trace is malformed or illegal.
  explicit History(const Trace& trace);
  History(const Machine& machine, Version version);

  const Listing& ops() const { return *listing_; }
  const Op& op(Id id) const { return (*listing_)[id]; }
  const Life& operator[](Id id) const { return lives_[id]; }
  /// Null without a trace.
  const Trace* trace() const { return trace_; }
  Version version() const { return version_; }

  /// The calls that were entered and did not fail, in the order of entry.
  const std::pmr::vector<Id>& calls() const { return calls_; }
  bool succeeded(Id call) const { return lives_[call].returned != Stamp::never && !lives_[call].failed; }
  const Record& record(Stamp stamp) const { return trace_->records[index(stamp)]; }
  /// What a call returned. It must have.
  const Record& result(Id call) const { return record(lives_[call].returned); }

  /// The first call certainly returned before the second was entered.
  bool precedes(Id first, Id second) const;
  /// The objects that a command holds: its arguments and its kernel's, without its queue and wait list.
  std::span<const Id> used_by(Id command) const {
    return {used_.data() + lives_[command].used, lives_[command].used_count};
  }
  /// Nothing can be said about the outcome of this context's commands, nor about their order after its `disturbance`.
  bool unreliable(Id context) const {
    return context != Id::none && (lives_[context].tainted || lives_[context].at_risk);
  }
  /// Of an unreliable context: a call before whose entry no command can have been terminated. None if that is unknown.
  Id disturbance(Id context) const;
  /// A command that waits for no failed event, and was not known to be complete before commands may have been
  /// terminated. What becomes of it is an open question.
  bool in_doubt(Id command) const;
  bool dropped_by(Id object, Stamp stamp) const { return object != Id::none && lives_[object].dropped < stamp; }
  /// The call that set a user event, or terminated a context.
  Id setter(Id object) const;
  /// When an observable moment was seen.
  Stamp stamp(Moment moment) const;

 private:
  class Sweep;
  struct Disturbance {
    Stamp first;
    bool has_rivals = false;
  };

  void index_records();
  void finish();
  void disturb(Id context, Stamp when);
  Id entered_at(Stamp stamp) const;

  const Listing* listing_;
  const Trace* trace_ = nullptr;
  const Machine* machine_ = nullptr;
  Version version_;
  ById<Life> lives_;
  std::pmr::vector<Id> calls_;
  std::pmr::vector<Id> used_;
  std::map<Id, Disturbance> disturbances_;  ///< By context.
};

}  // namespace cllife
