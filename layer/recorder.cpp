#include "layer/recorder.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "layer/lock.hpp"
#include "layer/report.hpp"

namespace cllife::layer {
namespace {

/// The file grows by this many entries, with its space reserved: a full disk must end the trace, not the program.
constexpr uint32_t growth = 1 << 14;

std::mutex growing;
wire::Entry* entries = nullptr;
std::atomic<uint32_t> room;
std::atomic<uint32_t> next_stamp;
std::atomic<uint32_t> threads;

uint32_t thread_number() {
  static constinit thread_local uint32_t number = UINT32_MAX;
  if (number == UINT32_MAX) number = gettid() == getpid() ? 0 : ++threads;
  return number;
}

bool make_room(uint32_t needed) {
  const Lock lock(growing);
  if (needed <= room) return true;
  if (needed > wire::max_entries) return false;
  const uint32_t wanted = (needed + growth - 1) / growth * growth;
  const int file = open(trace_path().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return false;
  if (entries == nullptr) {
    void* mapped = mmap(nullptr, wire::max_entries * sizeof(wire::Entry), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (mapped != MAP_FAILED) entries = static_cast<wire::Entry*>(mapped);
  }
  const auto bytes = [](uint32_t count) { return static_cast<off_t>(count * sizeof(wire::Entry)); };
  if (entries != nullptr && posix_fallocate(file, bytes(room), bytes(wanted - room)) == 0) room = wanted;
  close(file);
  return needed <= room;
}

void store(uint32_t position, wire::Entry entry) {
  const Tag tag = std::exchange(entry.tag, Tag::empty);
  entries[position] = entry;
  std::atomic_ref(entries[position].tag).store(tag, std::memory_order_release);
}

}  // namespace

void start_trace() {
  const bool inherits_objects = next_stamp.exchange(0) != 0;
  entries = nullptr;
  room = 0;
  recording = !inherits_objects && !trace_path().empty();
}

Stamp record(wire::Entry entry, std::span<const Stamp> waits) {
  if (!tracing()) return wire::unknown;
  const auto count = static_cast<uint32_t>(waits.size()) + 1;
  const uint32_t first = next_stamp.fetch_add(count);
  if (first + count > room && !make_room(first + count)) {
    if (recording.exchange(false)) log_trace_cut("there is no room for more of the trace", Stamp{first});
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
