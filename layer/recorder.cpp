#include "layer/recorder.hpp"

#include <unistd.h>

#include "layer/lock.hpp"
#include "layer/mapped_file.hpp"
#include "layer/report.hpp"

namespace cllife::layer {
namespace {

std::mutex growing;
MappedFile<wire::max_entries * sizeof(wire::Entry), size_t{1} << 20> file;
std::atomic<uint32_t> next_stamp;
std::atomic<uint32_t> threads;

uint32_t thread_number() {
  static constinit thread_local uint32_t number = UINT32_MAX;
  if (number == UINT32_MAX) number = gettid() == getpid() ? 0 : ++threads;
  return number;
}

bool make_room(uint32_t entries) {
  const size_t needed = entries * sizeof(wire::Entry);
  if (needed <= file.size()) return true;
  const Lock lock(growing);
  return file.grow(own_file(wire::calls_suffix), needed);
}

void store(uint32_t position, wire::Entry entry) {
  const Tag tag = std::exchange(entry.tag, Tag::empty);
  auto* entries = reinterpret_cast<wire::Entry*>(file.data());
  entries[position] = entry;
  std::atomic_ref(entries[position].tag).store(tag, std::memory_order_release);
}

}  // namespace

void start_trace() {
  const bool inherits_objects = next_stamp.exchange(0) != 0;
  file.abandon();
  recording = !inherits_objects && trace_is_wanted();
}

Stamp record(wire::Entry entry, std::span<const Stamp> waits) {
  if (!tracing()) return wire::unknown;
  const auto count = static_cast<uint32_t>(waits.size()) + 1;
  const uint32_t first = next_stamp.fetch_add(count);
  if (!make_room(first + count)) {
    if (recording.exchange(false)) log_trace_cut(wire::no_room, Stamp{first});
    return wire::unknown;
  }
  uint32_t position = first;
  for (Stamp event : waits) store(++position, {.tag = Tag::data, .options = {}, .op = event});
  entry.thread = thread_number();
  store(first, entry);
  return Stamp{first};
}

void cut_trace(std::string_view cause) {
  if (tracing() && recording.exchange(false)) log_trace_cut(cause, Stamp{next_stamp.load()});
}

}  // namespace cllife::layer
