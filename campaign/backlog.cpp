#include "campaign/backlog.hpp"

namespace cllife {

void Backlog::push(Item item) {
  const std::string kind = kind_of(item.candidate);
  const std::scoped_lock lock(mutex_);
  waiting_[kind].push_back(std::move(item));
}

std::optional<Backlog::Item> Backlog::pop() {
  const std::scoped_lock lock(mutex_);
  const auto kind = std::ranges::min_element(waiting_, {}, [&](const auto& one) { return turns_[one.first]; });
  if (kind == waiting_.end()) return std::nullopt;
  ++turns_[kind->first];
  std::vector<Item>& items = kind->second;
  const auto shortest = std::ranges::min_element(
      items, {}, [](const Item& item) { return item.candidate.recent.back().program().ops.size(); });
  Item item = std::move(*shortest);
  items.erase(shortest);
  if (items.empty()) waiting_.erase(kind);
  return item;
}

bool Backlog::has(const std::string& kind) const {
  const std::scoped_lock lock(mutex_);
  return waiting_.contains(kind);
}

size_t Backlog::kinds() const {
  const std::scoped_lock lock(mutex_);
  return waiting_.size();
}

size_t Backlog::size() const {
  const std::scoped_lock lock(mutex_);
  size_t total = 0;
  for (const auto& [kind, items] : waiting_) total += items.size();
  return total;
}

}  // namespace cllife
