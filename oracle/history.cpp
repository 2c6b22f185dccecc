#include "oracle/history.hpp"

#include <CL/cl.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "model/error.hpp"
#include "model/obligations.hpp"

namespace cllife {

bool lacks_resources(int32_t code) {
  return code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
         code == CL_DEVICE_PARTITION_FAILED || code == CL_DEVICE_NOT_AVAILABLE ||
         code == CL_MISALIGNED_SUB_BUFFER_OFFSET || code == CL_IMAGE_FORMAT_NOT_SUPPORTED || code == CL_MAP_FAILURE;
}

/// Goes through the calls in time, keeping the counts and the lists that depend on order.
class History::Sweep {
 public:
  explicit Sweep(History& history) : history_(history), lives_(history.lives_), ops_(history.ops()) {}

  void enter(Id id, Stamp now) {
    const Op& op = ops_[id];
    if (history_.trace_ != nullptr && history_.trace_->origin != Origin::probe) check_legal(id, now);
    if (lives_[id].failed) return;
    history_.calls_.push_back(id);
    const Id subject = op.args[0];
    if (kinds::owned.has(op.kind())) lives_[id].owned = 1;
    if (const Id object = op.arg(Role::retain); object != Id::none) {
      ++lives_[object].owned;
      unsure_.push_back(id);
    }
    if (op.call == Call::count) {
      const auto retains = [&](Id retain) { return ops_[retain].arg(Role::retain) == subject; };
      lives_[id].owned = lives_[subject].owned - static_cast<int32_t>(std::ranges::count_if(unsure_, retains));
      counting_.push_back(id);
    }
    if (op.is(Effect::command)) enqueue(id);
    for (size_t i = 0; i < op.operands().size(); ++i) {
      if (op.role(i) == Role::release) release(op.args[i], now);
    }
    if (op.is(Effect::sets_argument)) set_argument(op);
    if (op.is(Effect::records)) add_used(op, recorded_[subject]);
    if (op.is(Effect::remaps)) recorded_[id] = IdList(recorded_[op.args[1]]);
    if (op.kind() == Kind::kernel || op.row().transient == Kind::kernel) lives_[subject].attached = true;
    if (destructor_intents.has(op.intent())) lives_[subject].watched = true;
    switch (op.call) {
      case Call::fail: lives_[subject].doomed = true; [[fallthrough]];
      case Call::set: gates_.erase(subject); [[fallthrough]];
      case Call::terminate: lives_[subject].settled = std::min(lives_[subject].settled, now); break;
      case Call::await: lives_[id].argument = is_argument(ops_[subject].args[0]); break;
      case Call::clone: arguments_[id] = Arguments(arguments_[subject]); break;
      default: break;
    }
  }

  void leave(Id id, Stamp now) {
    const Op& op = ops_[id];
    if (lives_[id].failed) return;
    if (op.arg(Role::retain) != Id::none) unsure_.erase(std::ranges::find(unsure_, id));
    if (op.call == Call::count) counting_.erase(std::ranges::find(counting_, id));
    if (op.call == Call::finish) take_earlier(pending_[op.args[0]].all, id);
    if (op.has(Option::blocking) && op.arg(Role::read) != Id::none) complete_.push_back(id);
    if (op.call == Call::wait) complete_.assign(op.waits.begin(), op.waits.end());
    if (op.call == Call::await && ops_[op.args[0]].call == Call::on_complete)
      complete_.push_back(ops_[op.args[0]].args[0]);
    settle(now);
    if (op.is(Effect::command)) {
      for (Id event : op.waits) {
        if (ops_.kind(event) == Kind::user_event && lives_[event].settled == Stamp::never) gates_.insert(event);
      }
    }
  }

 private:
  using Arguments = absl::InlinedVector<std::pair<uint8_t, Id>, 3>;
  struct Backlog {
    absl::InlinedVector<Id, 8> commands;
    size_t taken = 0;
  };
  struct Pending {
    Backlog all;
    Backlog fences;
  };

  void check_legal(Id id, Stamp now) const {
    const Op& op = ops_[id];
    const auto require = [&](obligation::Broken rule, Id object) {
      if (!rule) return;
      throw InputError(fmt::format("illegal trace ({}): {} on {}; only a legal program can accuse a driver",
                                   info(*rule).id, op.form().verb, names_of(ops_)[object]),
                       history_.trace_->line_of(now));
    };
    const auto state = [&](Id object) { return obligation::Ownership{ops_.kind(object), lives_[object].owned}; };
    for (size_t i = 0; i < op.args.size() && op.args[i] != Id::none; ++i) {
      const Id object = op.args[i];
      const Role role = op.role(i);
      if (role == Role::release) {
        require(obligation::release(state(object), Kinds::all()), object);
        require(obligation::release_behind_gate(
                    ops_.kind(object), !gates_.empty() && op.call == Call::release && lives_[object].owned == 1),
                object);
      } else if (role != Role::mention && role != Role::mapping) {
        require(obligation::use(state(object), Kinds::all()), object);
      }
    }
    for (Id event : op.waits) {
      if (ops_.kind(event) != Kind::sync_point) require(obligation::use(state(event), Kinds::all()), event);
    }
    if (op.blocks()) require(obligation::heavy_call(ops_.in_callback(op)), op.block);
  }

  bool is_argument(Id object) const {
    return std::ranges::any_of(arguments_, [&](const auto& entry) {
      return ops_.kind(entry.first) == Kind::kernel &&
             std::ranges::count(entry.second, object, &Arguments::value_type::second) != 0;
    });
  }

  void set_argument(const Op& op) {
    Arguments& arguments = arguments_[op.args[0]];
    arguments.erase(std::ranges::remove(arguments, op.slot, &Arguments::value_type::first).begin(), arguments.end());
    if (op.args[1] != Id::none) arguments.emplace_back(op.slot, op.args[1]);
  }

  void add_used(const Op& op, auto& used) {
    if (op.has(Option::empty)) return;
    for (size_t i = 1; i < op.operands().size(); ++i) used.push_back(ops_.object(op, i));
    if (op.is(Effect::runs_kernel)) {
      for (const auto& [slot, object] : arguments_[op.args[1]]) used.push_back(object);
    }
  }

  void enqueue(Id id) {
    const Op& op = ops_[id];
    auto& used = history_.used_;
    lives_[id].used = static_cast<uint32_t>(used.size());
    add_used(op, used);
    if (op.is(Effect::submits)) std::ranges::copy(recorded_[op.args[1]], std::back_inserter(used));
    lives_[id].used_count = static_cast<uint16_t>(used.size() - lives_[id].used);
    pending_[op.args[0]].all.commands.push_back(id);
    if (op.is(Effect::fence)) pending_[op.args[0]].fences.commands.push_back(id);
  }

  void release(Id object, Stamp now) {
    for (Id query : counting_) lives_[query].owned -= static_cast<int>(ops_[query].args[0] == object);
    if (--lives_[object].owned != 0 || ops_.kind(object) == Kind::root_device) return;
    lives_[object].dropped = now;
    if (ops_.kind(object) == Kind::kernel) arguments_.erase(object);
  }

  /// Takes from the front of `backlog` the commands that were enqueued before `call`.
  void take_earlier(Backlog& backlog, Id call) {
    auto& [commands, taken] = backlog;
    for (; taken < commands.size() && history_.precedes(commands[taken], call); ++taken)
      complete_.push_back(commands[taken]);
    if (taken == commands.size()) backlog = {};
  }

  /// Notes that the commands in `complete_` are known to be complete, and with them all that they waited for.
  void settle(Stamp now) {
    while (!complete_.empty()) {
      const Id id = complete_.back();
      complete_.pop_back();
      const Op& op = ops_[id];
      if (!op.is(Effect::command) || lives_[id].settled != Stamp::never) continue;
      lives_[id].settled = now;
      // A command that is terminated need not have waited for anything.
      if (std::ranges::any_of(op.waits, [&](Id event) { return lives_[event].doomed; })) continue;
      complete_.insert(complete_.end(), op.waits.begin(), op.waits.end());
      Pending& pending = pending_[op.args[0]];
      take_earlier(ops_.follows_all(op) ? pending.all : pending.fences, id);
    }
  }

  History& history_;
  ById<Life>& lives_;
  const Listing& ops_;
  absl::flat_hash_map<Id, Arguments> arguments_;
  absl::flat_hash_map<Id, IdList> recorded_;  ///< What each command-buffer's commands use.
  absl::flat_hash_map<Id, Pending> pending_;
  absl::InlinedVector<Id, 32> complete_;
  absl::flat_hash_set<Id> gates_;  ///< Unset user events that have waiters.
  IdList unsure_;                  ///< Retains that have not returned.
  IdList counting_;                ///< Count queries that have not returned.
};

History::History(const Trace& trace)
    : listing_(&trace), trace_(&trace), version_(trace.driver.support.version), lives_(trace.ops.size()) {
  index_records();
  calls_.reserve(lives_.size());
  used_.reserve(lives_.size() / 4);
  Sweep sweep(*this);
  for (uint32_t position = 0; position < trace.records.size(); ++position) {
    const Record& record = trace.records[position];
    if (record.tag == Tag::call) sweep.enter(record.op, Stamp{position});
    if (record.tag == Tag::ret) sweep.leave(record.op, Stamp{position});
  }
  finish();
  for (const Record& record : trace.records) {
    const bool answer =
        record.tag == Tag::ret && (op(record.op).call == Call::status || op(record.op).call == Call::poll);
    const int32_t status = answer ? static_cast<int32_t>(record.value) : record.tag == Tag::callback ? record.code : 0;
    const Id context = lives_[record.op].context;
    // A program may go on after such a call has failed, and rely on a flush that it never made.
    if (record.tag == Tag::ret && op(record.op).is(Effect::blocks) && context != Id::none)
      lives_[context].exhausted |= lacks_resources(record.code);
    if (status >= 0 || context == Id::none) continue;
    lives_[context].exhausted |= lacks_resources(status) && !lives_[context].tainted;
    // An application's commands can fail in ways that the trace does not explain.
    lives_[context].tainted |= trace.origin == Origin::application;
    if (trace.origin == Origin::application || lacks_resources(status)) disturbances_.erase(context);
  }
}

// Source order is one schedule. What the sweep takes from it, such as a kernel's arguments, is the same in all.
History::History(const Machine& machine, Version version)
    : listing_(&machine.program()), machine_(&machine), version_(version), lives_(listing_->ops.size()) {
  Sweep sweep(*this);
  for (Id id : listing_->ids()) {
    lives_[id].entered = Stamp{2 * index(id)};
    lives_[id].returned = Stamp{2 * index(id) + 1};
    sweep.enter(id, lives_[id].entered);
    if (op(id).block == Id::none) sweep.leave(id, lives_[id].returned);
  }
  finish();
}

void History::index_records() {
  for (uint32_t position = 0; position < trace_->records.size(); ++position) {
    const Record& record = trace_->records[position];
    const Op& made = op(record.op);
    Life& life = lives_[record.op];
    const Stamp now{position};
    const auto require = [&](bool sound, std::string_view cause) {
      if (!sound) throw InputError(fmt::format("operation {} {}", index(record.op), cause), trace_->line_of(now));
    };
    require((record.tag == Tag::call) == (life.entered == Stamp::never),
            record.tag == Tag::call ? "is called twice" : "has not been called");
    switch (record.tag) {
      case Tag::call: life.entered = now; break;
      case Tag::ret:
        require(life.returned == Stamp::never, "returns twice");
        life.returned = now;
        life.failed = record.code != 0 || (made.kind() != Kind::none && record.value == 0);
        break;
      case Tag::callback:
      case Tag::callback_end:
        if (record.intent == Intent::arm_printf && made.has(Option::printf)) break;
        require(record.intent == made.passed_intent() && record.intent != Intent::none, "registers no such callback");
        if (record.tag == Tag::callback_end) {
          require(life.began != Stamp::never, "has a callback that ends before it begins");
          life.ended = std::min(life.ended, now);
        } else if (life.began == Stamp::never || record.intent == Intent::context_error) {
          life.began = now;
        }
        break;
      default: break;
    }
  }
}

void History::finish() {
  for (Id id : listing_->ids()) {
    const Op& made = op(id);
    Life& life = lives_[id];
    const Id subject = made.subject();
    if (made.kind() == Kind::context) {
      life.context = id;
    } else if (subject != Id::none) {
      life.context = lives_[subject].context;
    }
    if (made.call == Call::sub_buffer) life.watched |= lives_[subject].watched;
    if (life.entered == Stamp::never || life.context == Id::none) continue;

    Life& context = lives_[life.context];
    context.refusing |= made.spoil != Spoil::none;
    context.holding |= made.has(Option::holding);
    if (made.is(Effect::build) && made.kind() == Kind::none) {
      context.in_turns |=
          lives_[subject].built && ops().kind(made.args[1]) != Kind::program && made.args[1] != Id::none;
      lives_[subject].built = true;
    }
    if (made.call == Call::terminate) {
      context.tainted = true;
      disturb(life.context, life.entered);
    }
    if (!made.is(Effect::command)) continue;
    for (Id event : made.waits) {
      if (op(event).call != Call::user_event || !lives_[event].doomed) continue;
      life.doomed = context.tainted = true;
      disturb(life.context, std::max(life.entered, lives_[event].settled));
    }
    if (const Stamp dropped = std::max(context.dropped, lives_[subject].dropped);
        !life.failed && dropped < life.settled) {
      context.at_risk = true;
      disturb(life.context, dropped);
    }
  }
}

void History::disturb(Id context, Stamp when) {
  Disturbance& known = disturbances_.try_emplace(context, when).first->second;
  known.has_rivals |= known.first != when;
  known.first = std::min(known.first, when);
}

Id History::disturbance(Id context) const {
  const auto found = disturbances_.find(context);
  if (found == disturbances_.end()) return Id::none;
  const Id call = entered_at(found->second.first);
  // What a thread or a callback does may be overtaken by later statements.
  return trace_ == nullptr && op(call).block != Id::none && found->second.has_rivals ? Id::none : call;
}

bool History::in_doubt(Id command) const {
  const Life& life = lives_[command];
  if (!op(command).is(Effect::command) || life.doomed) return false;
  if (life.settled == Stamp::never) return true;
  const auto found = disturbances_.find(life.context);
  return lives_[life.context].tainted && (found == disturbances_.end() || life.settled > found->second.first);
}

Id History::entered_at(Stamp stamp) const { return trace_ != nullptr ? record(stamp).op : id_at(index(stamp) / 2); }

bool History::precedes(Id first, Id second) const {
  return machine_ != nullptr ? machine_->precedes(first, second) : lives_[first].returned < lives_[second].entered;
}

Id History::setter(Id object) const {
  const Stamp set = lives_[object].settled;
  return set == Stamp::never ? Id::none : entered_at(set);
}

Stamp History::stamp(Moment moment) const {
  if (moment == end_of_trace) return Stamp{static_cast<uint32_t>(trace_->records.size())};
  const Life& life = lives_[moment.op()];
  return std::array{life.entered, life.returned, life.began, life.ended}.at(static_cast<size_t>(moment.stage()));
}

}  // namespace cllife
