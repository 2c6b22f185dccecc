#include "fuzz/builder.hpp"

namespace cllife {

Builder::Builder(Support support, Lookout* lookout) : machine_(support), lookout_(lookout) {
  if (lookout != nullptr) lookout->start();
}

Id Builder::add(const Op& op) {
  breach_.reset();
  if (form_error(program(), op) != nullptr) return Id::none;
  // A block's statements follow it without a gap.
  Id open = size() == 0 ? Id::none : id_at(size() - 1);
  while (open != op.owner && open != Id::none) open = program()[open].owner;
  if (open != op.owner || (open != Id::none && !program()[open].takes_block())) return Id::none;
  if (lookout_ != nullptr && lookout_->stops(program(), op)) return Id::none;
  breach_ = machine_.step(op);
  return breach_ ? Id::none : id_at(size() - 1);
}

Id Builder::copy(Op op, const Renaming& renaming) {
  bool whole = true;
  const auto rename = [&](Id& id) {
    if (id == Id::none) return;
    id = renaming[id];
    whole &= id != Id::none;
  };
  rename(op.owner);
  std::ranges::for_each(op.args, rename);
  if (!whole) return Id::none;
  for (Id& event : op.waits) event = renaming[event];
  const auto gone = [&](Id event) { return !(kinds::events | Kind::sync_point).has(program().kind(event)); };
  op.waits.erase(std::ranges::remove_if(op.waits, gone).begin(), op.waits.end());
  op.clean_up = false;
  op.line = 0;
  return add(op);
}

Machine Builder::finish() && {
  const auto breach = machine_.wind_up();
  const Id obstacle = breach ? breach->object : lookout_ != nullptr ? lookout_->stops_clean_up(program()) : Id::none;
  if (obstacle == Id::none) return std::move(machine_);
  const Program written = machine_.written();
  ById<char> left_out(written.ops.size());
  const bool only_body = breach && machine_[obstacle].has_body;
  for (Id id : written.ids()) left_out[id] = static_cast<char>((only_body ? written[id].owner : id) == obstacle);
  return rebuild(written, machine_.support(), left_out, lookout_);
}

Machine rebuild(const Program& program, Support support, const ById<char>& left_out, Lookout* lookout) {
  Builder builder(support, lookout);
  Builder::Renaming renaming(program.ops.size(), Id::none);
  for (Id id : program.ids()) {
    if (left_out.empty() || left_out[id] == 0) renaming[id] = builder.copy(program[id], renaming);
  }
  return std::move(builder).finish();
}

Machine concatenate(const std::vector<Machine>& plans) {
  Builder builder(plans.front().support());
  for (const Machine& plan : plans) {
    Builder::Renaming renaming(plan.program().ops.size(), Id::none);
    for (Id id : plan.program().ids()) renaming[id] = builder.copy(plan.program()[id], renaming);
  }
  return std::move(builder).finish();
}

}  // namespace cllife
