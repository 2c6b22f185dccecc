#include "fuzz/builder.hpp"

namespace cllife {

Builder::Builder(Support support, Filter* filter) : machine_(support), filter_(filter) {
  if (filter != nullptr) filter->start();
}

Id Builder::add(const Op& op) {
  rejection_.reset();
  if (form_error(program(), op) != nullptr) return Id::none;
  // A block's statements follow it without a gap.
  Id open = size() == 0 ? Id::none : id_at(size() - 1);
  while (open != op.block && open != Id::none) open = program()[open].block;
  if (open != op.block || (open != Id::none && !program()[open].takes_block())) return Id::none;
  if (filter_ != nullptr && filter_->stops(program(), op)) return Id::none;
  rejection_ = machine_.step(op);
  return rejection_ ? Id::none : id_at(size() - 1);
}

Id Builder::copy(Op op, const Renaming& renaming) {
  bool whole = true;
  const auto rename = [&](Id& id) {
    if (id == Id::none) return;
    id = renaming[id];
    whole &= id != Id::none;
  };
  rename(op.block);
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
  const auto rejection = machine_.clean_up();
  const Id obstacle = rejection            ? rejection->object
                      : filter_ != nullptr ? filter_->stops_clean_up(program())
                                           : Id::none;
  if (obstacle == Id::none) return std::move(machine_);
  const Program written = machine_.written();
  ById<char> left_out(written.ops.size());
  const bool only_body = rejection && machine_[obstacle].has_body;
  for (Id id : written.ids()) left_out[id] = static_cast<char>((only_body ? written[id].block : id) == obstacle);
  return rebuild(written, machine_.support(), left_out, filter_);
}

Machine rebuild(const Program& program, Support support, const ById<char>& left_out, Filter* filter) {
  Builder builder(support, filter);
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
