#include "model/program.hpp"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "model/error.hpp"
#include "model/payload.hpp"
#include "model/refusal.hpp"

namespace cllife {

namespace {

Id operand_where(const Op& op, bool Parameter::* mark) {
  for (size_t i = 0; i < op.args.size(); ++i) {
    if (op.row().parameters[i].*mark) return op.args[i];
  }
  return Id::none;
}

const char* operand_error(const Listing& listing, const Op& op) {
  const auto exists = [&](Id id) { return id < listing.ops.next_id(); };
  for (size_t i = 0; i < op.args.size(); ++i) {
    const Parameter& parameter = op.form().parameters[i];
    if (op.args[i] == Id::none) {
      if (parameter.exists() && !parameter.optional) return "needs more arguments";
    } else if (!parameter.exists() || (i != 0 && op.args[i - 1] == Id::none)) {
      return "has too many arguments";
    } else if (parameter.role == Role::mapping && (!exists(op.args[i]) || !listing[op.args[i]].is(Effect::maps))) {
      return "needs the name of a map statement";
    } else if (!exists(op.args[i]) || !parameter.kinds.has(listing.kind(listing.object(op, i)))) {
      return "cannot take that kind of object there (handle-kind)";
    }
  }
  if (!op.waits.empty() && !op.form().is(Effect::wait_list)) return "takes no wait list";
  if (op.form().is(Effect::needs_waits) && op.waits.empty()) return "needs at least one event";
  const bool records = op.form().is(Effect::records);
  for (Id id : op.waits) {
    if (!exists(id) || !(records ? Kinds(Kind::sync_point) : kinds::events).has(listing.kind(id)))
      return records ? "can wait only for recorded commands" : "can wait only for events (handle-kind)";
  }
  if (op.call == Call::await && listing[op.args[0]].intent() == Intent::none) return "needs the name of a callback";
  return nullptr;
}

const char* number_error(const Listing& listing, const Op& op) {
  for (size_t i = 0; i < op.numbers.size(); ++i) {
    const auto number = static_cast<Number>(i);
    if (op[number] == op.usual(number) && number != Number::name) continue;
    if (!op.form().numbers.has(number)) {
      if (op[number] != op.usual(number)) return "does not take that number";
    } else if (number == Number::name) {
      if (listing.question(op).name.empty()) return "needs the name of something that it can ask about this object";
    } else if (number == Number::index) {
      if (op[number] >= max_devices) return "takes an index from 0 to 3";
    } else if (op[number] % payload::cell != 0 || op[number] > payload::max_size || op[Number::size] == 0) {
      return "takes sizes and offsets that are multiples of 64, up to 4096";
    }
  }
  if (op.form().creates == Kind::sub_buffer && op[Number::offset] % payload::alignment != 0)
    return "takes an offset that is a multiple of 512";
  if (op.form().is(Effect::runs_kernel) && op[Number::size] > payload::max_launch) return "takes a size up to 1024";
  if (op.has(Option::image_3d) && op[Number::size] == payload::cell) return "needs a size of at least 128 for 3d";
  return nullptr;
}

}  // namespace

size_t Op::host_size() const {
  if (options.meets({Option::use_host_ptr, Option::copy_host_ptr}) || (is(Effect::host) && kind() == Kind::svm))
    return (*this)[Number::size];
  if (!form().passes(Pass::data)) return 0;
  return form().is(Effect::copies_input) ? payload::cell : (*this)[Number::size];
}

size_t Op::span() const {
  return form().is(Effect::strided) ? 2 * size_t{(*this)[Number::size]} - payload::cell : (*this)[Number::size];
}

Id Listing::parent(Id id) const {
  if (ops[id].is(Effect::command)) return ops[id].args[0];
  return operand_where(ops[original(id)], &Parameter::parent);
}

Id Listing::context(Id id) const {
  while (id != Id::none && ops[id].kind() != Kind::context) id = ops[id].subject();
  return id;
}

Id Listing::device(const Op& op) const {
  for (const Op* at = &op;; at = &ops[at->subject()]) {
    for (size_t i = 0; i < at->operands().size(); ++i) {
      if (at->form().parameters[i].kinds == kinds::devices) return at->args[i];
    }
    if (at->subject() == Id::none) return Id::none;
  }
}

IdList Listing::devices(Id context) const {
  const std::span<const Id> named = ops[context].operands();
  return named.empty() ? IdList{Id::none} : IdList(named.begin(), named.end());
}

bool Listing::same_device(Id first, Id second) const {
  return first == second || (kind(first) != Kind::sub_device && kind(second) != Kind::sub_device &&
                             root_index(first) == root_index(second));
}

size_t Listing::root_index(Id device) const {
  while (kind(device) == Kind::sub_device) device = ops[device].args[0];
  return device == Id::none ? 0 : ops[device][Number::index];
}

Id Listing::storage(Id id) const {
  for (Id base = id; base != Id::none; base = operand_where(ops[id], &Parameter::base)) id = base;
  return id;
}

Id Listing::original(Id kernel) const {
  while (ops[kernel].call == Call::clone) kernel = ops[kernel].args[0];
  return kernel;
}

QueryName Listing::question(const Op& query) const {
  const CallInfo& row = query.form();
  if (!row.numbers.has(Number::name)) return query_name(row.call, kind(query.args[0]));
  const std::span<const QueryName> known = query_names(row.call, kind(query.args[0]));
  const auto found = std::ranges::find(known, query[Number::name], &QueryName::value);
  return found == known.end() ? QueryName{} : *found;
}

Support Listing::needs(const Op& op) const {
  const CallInfo& row = op.form();
  Support need = row.needs;
  const auto from = [&](Version version) { need.version = std::max(need.version, version); };
  for (Option option : op.options) need = need | info(option).needs;
  if (row.call == Call::retain || row.call == Call::release) from(info(kind(op.args[0])).since);
  if (row.is(Effect::query)) from(question(op).since);
  if (row.is(Effect::runs_kernel) && op[Number::offset] != 0) from({1, 1});
  need.devices = static_cast<uint8_t>(op[Number::index] + 1);
  // The lists of errors are those of OpenCL 1.2 and later.
  if (op.spoil != Spoil::none) from({1, 2});
  if (op.spoiled_call == Call::finalize) need.revision = revision::refuses_second_finalize;
  // OpenCL 1.1 may give one object for equal sub-buffers, and leaves undefined what a buffer and its sub-buffers see of
  // each other's data.
  const auto is_twin = [&](const Op& other) {
    return &other != &op && other.call == op.call && other.args == op.args && other.numbers == op.numbers;
  };
  if (kind(op.args[1]) == Kind::sub_buffer || kind(op.args[2]) == Kind::sub_buffer ||
      (op.call == Call::sub_buffer && std::ranges::any_of(ops, is_twin)))
    from({1, 2});
  return need;
}

Support Program::needs() const {
  Support need;
  for (const Op& op : ops) need = need | needs(op);
  return need;
}

const char* form_error(const Listing& listing, const Op& op) {
  const CallInfo& row = op.form();
  if (const char* cause = operand_error(listing, op)) return cause;
  if (!(row.is(Effect::may_event) ? row.options | Option::event : row.options).covers(op.options) ||
      !op.options.covers(row.always))
    return "does not take that option";
  if (row.is(Effect::needs_event) && !op.has(Option::event)) return "needs a name for its event";
  if (op.options.size() > 1 &&
      std::ranges::any_of(exclusive_options, [&](Options group) { return (op.options & group).size() > 1; }))
    return "has options that exclude each other";
  if (const char* cause = number_error(listing, op)) return cause;
  if (op.spoil != Spoil::none && op.options.meets(unspoilable_options))
    return "cannot be refused with blocking, notify, no_errcode or empty";
  if (op.spoil != Spoil::none && refusal_errors(listing, op).empty()) return "cannot be refused in that way";
  if (op.block != Id::none && op.block >= listing.ops.next_id()) return "is inside something that does not exist yet";
  return nullptr;
}

void check_form(const Listing& listing, const Op& op) {
  if (const char* cause = form_error(listing, op))
    throw InputError(fmt::format("{} {}", op.form().verb, cause), op.line);
}

ById<std::string> names_of(const Listing& listing) {
  ById<std::string> names = listing.names;
  names.resize(listing.ops.size());
  const absl::flat_hash_set<std::string> taken(listing.names.begin(), listing.names.end());
  constexpr size_t callbacks = kind_table.size();
  constexpr size_t commands = callbacks + 1;
  std::array<unsigned, commands + 1> counts{};
  for (Id id : listing.ids()) {
    if (!names[id].empty()) continue;
    const Op& op = listing[id];
    auto family = static_cast<size_t>(op.kind());
    if (op.kind() == Kind::none && op.passed_intent() != Intent::none) family = callbacks;
    if (op.kind() == Kind::none && op.form().is(Effect::command)) family = commands;
    do {
      names[id] = family == callbacks ? "cb" : family == commands ? "cmd" : kind_table[family].name;
      if (++counts[family] > 1) names[id] += fmt::format_int(counts[family]).c_str();
    } while (!taken.empty() && taken.contains(names[id]));
  }
  return names;
}

}  // namespace cllife
