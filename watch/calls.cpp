#include "watch/calls.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "model/error.hpp"
#include "watch/render.hpp"

namespace cllife::watch {
namespace {

using wire::Entry;

/// Rows that say no more of a command than that it uses one object, or none, and comes after its wait list.
constexpr std::array plain_commands{Call::migrate, Call::fill_image, Call::fill_svm, Call::marker};

class Converter {
 public:
  Converter(const Process& process, const Death& death, std::span<const Entry> entries)
      : entries_(entries.first(std::min<size_t>(entries.size(), index(process.cut_at)))) {
    trace_.origin = Origin::application;
    trace_.driver = process.driver.value_or(Driver{});
    trace_.cause = process.cut_cause;
    if (!trace_.cause.empty() || process.ended) return;
    trace_.cause = death.signal != 0 ? "the program died of " + signal_name(death.signal)
                                     : "the program did not come to an orderly end";
    if (!death.crashed_in.empty()) crash_ = {signal_name(death.signal), death.crashed_in};
  }

  Trace convert() && {
    const auto unwritten = std::ranges::find(entries_, Tag::empty, &Entry::tag);
    if (std::any_of(unwritten, entries_.end(), [](const Entry& entry) { return entry.tag != Tag::empty; })) {
      trace_.cause = "the program ended while a thread was writing the trace";
      crash_.reset();
    }
    entries_ = {entries_.begin(), unwritten};
    for (const Entry& entry : entries_) {
      if (entry.tag == Tag::ret && entry.code != 0) failures_[entry.op] = &entry;
    }
    for (uint32_t position = 0; position < entries_.size(); ++position) {
      const Entry& entry = entries_[position];
      if (entry.tag == Tag::call && !add_call(Stamp{position})) {
        crash_.reset();
        break;
      }
      const Id op = id_of(entry.tag == Tag::call ? Stamp{position} : entry.op);
      if (entry.tag == Tag::data || op == Id::none) continue;
      trace_.records.push_back({entry.tag, entry.intent, {}, entry.thread, op, entry.code, entry.value});
    }
    if (!trace_.cause.empty()) trace_.ending = Ending::cut;
    if (crash_) {
      trace_.ending = Ending::crash;
      trace_.cause = crash_->first;
      trace_.frames = {crash_->second};
    }
    return std::move(trace_);
  }

 private:
  Id id_of(Stamp stamp) const {
    const auto found = ids_.find(stamp);
    return found == ids_.end() ? Id::none : found->second;
  }

  /// Gives each parameter of a row the next argument of its kind.
  std::optional<Op> fit(Call call, const Entry& entry, const IdList& waits) const {
    Op op(call);
    const CallInfo& row = op.row();
    op.options |= entry.options & (row.options | Option::event);
    op.block = id_of(entry.op);
    op.waits = waits;
    if (row.is(Effect::sets_argument)) {
      if (!std::in_range<uint8_t>(entry.slot)) return std::nullopt;
      op.slot = static_cast<uint8_t>(entry.slot);
    }
    const auto* next = entry.args.begin();
    for (size_t i = 0; i < op.args.size() && row.parameters[i].exists(); ++i) {
      next = std::find_if(next, entry.args.end(), [&](Stamp stamp) {
        if (id_of(stamp) == Id::none) return false;
        return row.parameters[i].role == Role::mapping ? trace_[id_of(stamp)].is(Effect::maps)
                                                       : row.parameters[i].kinds.has(trace_.kind(id_of(stamp)));
      });
      if (next != entry.args.end()) op.args[i] = id_of(*next++);
    }
    return form_error(trace_, op) == nullptr ? std::optional(op) : std::nullopt;
  }

  std::optional<Op> nearest(const Entry& entry, const IdList& waits) const {
    if (auto op = fit(entry.call, entry, waits)) return op;
    const CallInfo& row = info(entry.call);
    // An extension's function may be given the core's kind of pointer, and the reverse.
    for (const CallInfo& other : call_table) {
      if (other.verb != row.verb || other.effects != row.effects || other.callback != row.callback) continue;
      if (auto op = fit(other.call, entry, waits)) return op;
    }
    if (row.is(Effect::sets_argument)) return fit(Call::set_value, entry, waits);
    if (row.call == Call::image_view) return fit(Call::image, entry, waits);
    const bool calls_back = row.callback == Intent::native_kernel || entry.options.has(Option::notify);
    if (!row.is(Effect::command) || row.is(Effect::fence) || calls_back) return std::nullopt;
    for (Call call : plain_commands) {
      auto op = fit(call, entry, waits);
      if (!op) continue;
      // A bare marker would wait for commands that this one does not.
      const bool claims_more = call == Call::marker && waits.empty() && trace_[op->args[0]].has(Option::out_of_order);
      return claims_more ? std::nullopt : op;
    }
    return std::nullopt;
  }

  /// A second request for the default on-device queue is a retain of the first.
  std::optional<Op> default_queue_again(Stamp stamp, const Op& request) const {
    const auto answer = std::ranges::find_if(
        entries_.subspan(index(stamp)), [&](const Entry& entry) { return entry.tag == Tag::ret && entry.op == stamp; });
    if (answer == entries_.end() || answer->args[0] == wire::unknown) return request;
    if (id_of(answer->args[0]) == Id::none) return std::nullopt;
    Op again(Call::default_queue_again, request.args[0], id_of(answer->args[0]));
    again.block = request.block;
    return again;
  }

  void note_success(const Op& op, const Entry& entry) {
    trace_.driver.support.capabilities |= trace_.needs(op).capabilities - Capability::sole_of_type;
    if (op.is(Effect::submits) && entry.options.has(Option::holding)) trace_.ops[op.args[1]].options |= Option::holding;
    // To the model such pointers are freed, but the application's function may keep them or free them itself.
    if (op.arg(Role::release) == Id::none || op.intent() == Intent::none) return;
    for (Stamp pointer : std::span(entry.args).subspan(1)) ids_.erase(pointer);
  }

  /// False if the trace has to stop here.
  bool add_call(Stamp stamp) {
    const Entry& entry = entries_[index(stamp)];
    const CallInfo& row = info(entry.call);
    const Entry* failure = failures_.contains(stamp) ? failures_[stamp] : nullptr;
    IdList waits;
    for (size_t next = index(stamp) + 1; next < entries_.size() && entries_[next].tag == Tag::data; ++next) {
      waits.push_back(id_of(entries_[next].op));
    }
    const bool waits_are_known = std::ranges::count(waits, Id::none) == 0;
    auto op = waits_are_known ? nearest(entry, waits) : std::nullopt;
    if (op && op->call == Call::device_queue) op = default_queue_again(stamp, *op);
    // A link that fails may still make a program, and call back with it.
    const bool did_nothing = failure != nullptr && failure->value == 0;
    if (failure != nullptr && (!did_nothing || failure->code == wire::untold_error)) op.reset();
    if (op) {
      ids_[stamp] = trace_.ops.next_id();
      if (failure == nullptr) note_success(*op, entry);
      trace_.ops.push_back(std::move(*op));
      return true;
    }
    if (did_nothing || (!row.is(Effect::command) && row.creates == Kind::none)) return true;
    trace_.cause = fmt::format("a call like {} cannot be put in a trace", function_name(entry.call, Kind::none));
    return false;
  }

  std::span<const Entry> entries_;
  Trace trace_;
  std::optional<std::pair<std::string, std::string>> crash_;  ///< The signal and the function, while nothing is cut.
  absl::flat_hash_map<Stamp, Id> ids_;
  absl::flat_hash_map<Stamp, const Entry*> failures_;
};

}  // namespace

std::optional<Trace> trace_of(const Process& process, const Death& death, const std::filesystem::path& folder) {
  const std::filesystem::path calls = folder / (process.id + wire::calls_suffix);
  if (!std::filesystem::exists(calls)) return std::nullopt;
  std::vector<Entry> entries(std::filesystem::file_size(calls) / sizeof(Entry));
  std::ifstream(calls, std::ios::binary)
      .read(reinterpret_cast<char*>(entries.data()), static_cast<std::streamsize>(std::span(entries).size_bytes()));
  return Converter(process, death, entries).convert();
}

}  // namespace cllife::watch
