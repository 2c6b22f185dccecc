#include "fuzz/driver_signal.hpp"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace cllife {
namespace {

/// Not its bytes, which differ with the schedule alone.
uint64_t lines_of(std::string_view program) { return static_cast<uint64_t>(std::ranges::count(program, '\n')); }

}  // namespace

uint64_t DriverSignal::store(std::string_view program) {
  if (program.size() > UINT16_MAX) return 0;
  const uint64_t offset = used_.fetch_add(program.size());
  if (offset + program.size() > texts_.size()) return 0;
  program.copy(texts_.data() + offset, program.size());
  return offset << 32 | lines_of(program) << 16 | program.size();
}

bool DriverSignal::assign(Signal signal, uint64_t stored) {
  if (stored == 0 || entries_[signal].program.exchange(stored) != 0) return false;
  order_[size_++] = signal;
  return true;
}

std::optional<Signal> DriverSignal::add(std::span<const Signal> reached, std::string_view program) {
  // Common signal is not counted further, so that workers do not fight over its memory.
  constexpr uint32_t common = 1 << 16;
  const uint64_t lines = lines_of(program);
  const bool has_room_to_spare = used_ < texts_.size() / 2;
  std::optional<Signal> first;
  uint64_t stored = 0;
  for (Signal signal : reached) {
    Entry& entry = entries_[signal];
    const uint32_t earlier = entry.runs.load(std::memory_order_relaxed) < common ? entry.runs.fetch_add(1) : common;
    if (earlier == 0 && signal >= place_count) ++edges_;
    const uint64_t kept = entry.program.load(std::memory_order_relaxed);
    if (kept != 0 && (lines >= static_cast<uint16_t>(kept >> 16) || !has_room_to_spare)) continue;
    if (stored == 0) stored = store(program);
    if (assign(signal, stored) && !first) first = signal;
  }
  return first;
}

void DriverSignal::restore(Signal signal, std::string_view program) {
  if (signal < entries_.size()) assign(signal, store(program));
}

std::string_view DriverSignal::program(Signal signal) const {
  const uint64_t stored = entries_[signal].program;
  return {texts_.data() + (stored >> 32), static_cast<uint16_t>(stored)};
}

/// A program that is kept for several signals counts once, for the rarest.
void RareParents::update() {
  absl::flat_hash_map<const char*, size_t> positions;
  parents_.clear();
  for (size_t order = signal_.size(); order-- > 0;) {
    const Signal signal = signal_[order];
    const auto [place, fresh] = positions.try_emplace(signal_.program(signal).data(), parents_.size());
    if (fresh) parents_.push_back(signal);
    if (signal_.runs(signal) < signal_.runs(parents_[place->second])) parents_[place->second] = signal;
  }
  cumulative_.clear();
  double sum = 0;
  for (Signal signal : parents_) {
    // A run that only passes by tries less from there than a child does.
    const double effort = 16 + signal_.children(signal) + signal_.runs(signal) / 8.0;
    cumulative_.push_back(sum += 1 / (effort * effort * effort));
  }
}

RareParents::Parent RareParents::pick(Random& random) {
  constexpr size_t picks_between_updates = 64;
  if (picks_++ % picks_between_updates == 0) update();
  if (parents_.empty()) return {};
  const double point = cumulative_.back() * random.next() / 0x1p32;
  auto position = static_cast<size_t>(std::ranges::lower_bound(cumulative_, point) - cumulative_.begin());
  // What was found last took the most to find, so half go to the newest, and fewer the older a signal is.
  constexpr size_t age_bits = 7;
  if (random.one_in(2)) position = random.below(std::min(parents_.size(), size_t{1} << random.below(age_bits)));
  return {signal_.program(parents_[position]), signal_.count_child(parents_[position])};
}

}  // namespace cllife
