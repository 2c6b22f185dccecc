#include "fuzz/driver_signal.hpp"

#include <algorithm>

namespace cllife {

uint64_t DriverSignal::store(std::string_view program) {
  const uint64_t offset = used_.fetch_add(program.size());
  if (offset + program.size() > texts_.size()) return 0;
  program.copy(texts_.data() + offset, program.size());
  return offset << 32 | program.size();
}

bool DriverSignal::assign(Signal signal, uint64_t stored) {
  if (stored == 0 || entries_[signal].program.exchange(stored) != 0) return false;
  order_[size_++] = signal;
  return true;
}

std::optional<Signal> DriverSignal::add(std::span<const Signal> reached, std::string_view program) {
  // Common signal is not counted further, so that workers do not fight over its memory.
  constexpr uint32_t common = 1 << 16;
  const bool has_room_to_spare = used_ < texts_.size() / 2;
  std::optional<Signal> first;
  uint64_t stored = 0;
  for (Signal signal : reached) {
    Entry& entry = entries_[signal];
    const uint32_t earlier = entry.runs.load(std::memory_order_relaxed) < common ? entry.runs.fetch_add(1) : common;
    if (earlier == 0 && signal >= place_count) ++edges_;
    const auto kept_size = static_cast<uint32_t>(entry.program.load(std::memory_order_relaxed));
    if (kept_size != 0 && (16 * program.size() > 15 * size_t{kept_size} || !has_room_to_spare)) continue;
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
  return {texts_.data() + (stored >> 32), static_cast<uint32_t>(stored)};
}

std::string_view RareParents::pick(Random& random) {
  constexpr size_t picks_between_updates = 64;
  if (picks_++ % picks_between_updates == 0) {
    cumulative_.resize(signal_.size());
    double sum = 0;
    for (size_t position = 0; position < cumulative_.size(); ++position) {
      const double effort = 32 + signal_.effort(signal_[position]);
      cumulative_[position] = sum += 1 / (effort * effort * effort);
    }
  }
  if (cumulative_.empty()) return "";
  const double point = cumulative_.back() * random.next() / 0x1p32;
  auto position = static_cast<size_t>(std::ranges::lower_bound(cumulative_, point) - cumulative_.begin());
  // What was found last took the most to find, so a third go to the newest, and fewer the older a signal is.
  constexpr size_t age_bits = 7;
  if (random.one_in(3))
    position = cumulative_.size() - 1 - random.below(std::min(cumulative_.size(), size_t{1} << random.below(age_bits)));
  const Signal chosen = signal_[position];
  signal_.count_child(chosen);
  return signal_.program(chosen);
}

}  // namespace cllife
