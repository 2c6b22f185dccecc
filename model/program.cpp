#include "model/program.hpp"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "model/error.hpp"

namespace cllife {

Id Listing::parent(Id id) const {
  const Op& op = ops[id];
  if (op.is(Trait::command)) return op.args[0];
  switch (op.call) {
    case Call::sub_device:
    case Call::context:
    case Call::sub_buffer:
    case Call::kernel:
    case Call::command_buffer: return op.args[0];
    case Call::image_view: return op.args[1];
    case Call::clone: return ops[original(id)].args[0];
    default: return Id::none;
  }
}

Id Listing::context(Id id) const {
  while (id != Id::none && ops[id].call != Call::context) {
    id = ops[id].subject();
  }
  return id;
}

Id Listing::device(Id id) const {
  if (ops[id].call == Call::sub_device) return ops[id].args[0];
  const Id home = context(id);
  return home == Id::none ? Id::none : ops[home].args[0];
}

Id Listing::storage(Id id) const {
  while (kind(id) == Kind::sub_buffer || kind(id) == Kind::image_view) id = parent(id);
  return id;
}

Id Listing::original(Id kernel) const {
  while (ops[kernel].call == Call::clone) kernel = ops[kernel].args[0];
  return kernel;
}

Support Listing::needs(const Op& op) const {
  Support need = op.row().needs;
  for (Option option : op.options) need = need | info(option).needs;
  const Kind subject = kind(op.args[0]);
  if (op.call == Call::retain || op.call == Call::release) need = need | Support{info(subject).since, {}};
  if (op.is(Trait::query)) need = need | Support{query_name(op.call, subject).since, {}};
  // OpenCL 1.1 may give one object for equal sub-buffers, and leaves undefined what a buffer and its sub-buffers see of
  // each other's data.
  const auto is_twin = [&](const Op& other) {
    return &other != &op && other.call == op.call && other.args == op.args &&
           other.has(Option::upper) == op.has(Option::upper);
  };
  if (kind(op.args[1]) == Kind::sub_buffer || kind(op.args[2]) == Kind::sub_buffer ||
      (op.call == Call::sub_buffer && std::ranges::any_of(ops, is_twin)))
    need = need | Support{{1, 2}, {}};
  return need;
}

Support Program::needs() const {
  Support need;
  for (const Op& op : ops) need = need | needs(op);
  return need;
}

const char* form_error(const Listing& listing, const Op& op) {
  const CallInfo& row = op.row();
  const auto wrong = [&](Id id, Kinds expected) {
    return id >= listing.ops.next_id() || !expected.has(listing.kind(id));
  };
  for (size_t i = 0; i < op.args.size(); ++i) {
    const Parameter& parameter = row.parameters[i];
    if (op.args[i] == Id::none) {
      if (parameter.exists() && !parameter.optional) return "needs more arguments";
    } else if (!parameter.exists()) {
      return "has too many arguments";
    } else if (wrong(op.args[i], parameter.kinds)) {
      return "cannot take that kind of object there (handle-kind)";
    }
  }
  if (!op.waits.empty() && !row.is(Trait::wait_list)) return "takes no wait list";
  if (op.call == Call::wait && op.waits.empty()) return "needs at least one event";
  if (std::ranges::any_of(op.waits, [&](Id id) { return wrong(id, kinds::events); }))
    return "can wait only for events (handle-kind)";
  if (op.call == Call::unmap && listing[op.args[1]].call != Call::map) return "needs the name of a map statement";
  if (op.call == Call::await && listing[op.args[0]].intent() == Intent::none) return "needs the name of a callback";

  if (!(row.is(Trait::may_event) ? row.options | Option::event : row.options).covers(op.options))
    return "does not take that option";
  if (row.is(Trait::needs_event) && !op.has(Option::event)) return "needs a name for its event";
  if ((op.options & host_ptr_options).size() > 1 || (op.options & kernel_options).size() > 1)
    return "has options that exclude each other";
  if (op.owner != Id::none && op.owner >= listing.ops.next_id()) return "is inside something that does not exist yet";
  return nullptr;
}

void check_form(const Listing& listing, const Op& op) {
  if (const char* cause = form_error(listing, op))
    throw InputError(fmt::format("{} {}", op.row().verb, cause), op.line);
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
    if (op.kind() == Kind::none && op.intent() != Intent::none) family = callbacks;
    if (op.kind() == Kind::none && op.is(Trait::command)) family = commands;
    do {
      names[id] = family == callbacks ? "cb" : family == commands ? "cmd" : kind_table[family].name;
      if (++counts[family] > 1) names[id] += fmt::format_int(counts[family]).c_str();
    } while (!taken.empty() && taken.contains(names[id]));
  }
  return names;
}

}  // namespace cllife
