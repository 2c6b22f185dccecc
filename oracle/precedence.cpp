#include "oracle/precedence.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <queue>

namespace cllife {
namespace {

/// The links that leave each moment, by its key.
using Links = absl::flat_hash_map<uint32_t, absl::InlinedVector<const Constraint*, 2>>;
using Numbers = absl::flat_hash_map<uint32_t, uint32_t>;

void add(Links& links, const Constraint& link) {
  links[link.first.key()].push_back(&link);
  links.try_emplace(link.second.key());
}

/// The position of each moment in a schedule that keeps as near to the source as it can; none if there is a cycle.
std::optional<Numbers> schedule_of(const Links& links) {
  Numbers waiting;
  for (const auto& [from, leaving] : links) {
    for (const Constraint* link : leaving) ++waiting[link->second.key()];
  }
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  for (const auto& [from, leaving] : links) {
    if (!waiting.contains(from)) ready.push(from);
  }
  Numbers positions;
  while (!ready.empty()) {
    const uint32_t from = ready.top();
    ready.pop();
    positions.emplace(from, positions.size());
    for (const Constraint* link : links.at(from)) {
      if (--waiting[link->second.key()] == 0) ready.push(link->second.key());
    }
  }
  return positions.size() == links.size() ? std::optional(std::move(positions)) : std::nullopt;
}

/// The chain that takes the fewest sentences, in which the program's own steps count for none; empty if there is none.
Order plainest_chain(const Links& links, Moment start, Moment goal) {
  absl::flat_hash_map<uint32_t, const Constraint*> reached_by;
  std::deque<const Constraint*> work;
  const auto leave = [&](Moment from) {
    for (const Constraint* link : links.at(from.key()))
      work.insert(link->clause == Clause::program_order ? work.begin() : work.end(), link);
  };
  reached_by.emplace(start.key(), nullptr);
  for (leave(start); !work.empty() && !reached_by.contains(goal.key());) {
    const Constraint* link = work.front();
    work.pop_front();
    if (reached_by.emplace(link->second.key(), link).second) leave(link->second);
  }
  Order chain;
  for (const Constraint* link = reached_by[goal.key()]; link != nullptr; link = reached_by[link->first.key()])
    chain.constraints.push_back(*link);
  std::ranges::reverse(chain.constraints);
  return chain;
}

}  // namespace

Solution solve_by_precedence(const Order& order, Clauses clauses, std::span<const Constraint> asked,
                             std::vector<Moment>& witness) {
  Links links;
  for (const Constraint& link : order.constraints) {
    if (counts(clauses, link)) add(links, link);
  }
  for (const Constraint& link : asked) add(links, link);
  for (Moment moment : witness) links.try_emplace(moment.key());
  std::optional<Numbers> positions = schedule_of(links);
  if (!positions) {
    return {Solution::Outcome::broken,
            asked.empty() ? Order() : plainest_chain(links, asked.front().second, asked.front().first)};
  }
  if (!order.choices.empty()) {
    for (const Choice& choice : order.choices) {
      if (counts(clauses, choice)) add(links, choice.likely);
    }
    positions = schedule_of(links);
  }
  if (!positions) return {Solution::Outcome::unsettled};
  std::ranges::sort(witness, {}, [&](Moment moment) { return positions->at(moment.key()); });
  return {Solution::Outcome::conforms};
}

}  // namespace cllife
