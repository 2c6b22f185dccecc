#include "runner/trace_buffer.hpp"

namespace cllife {

bool TraceBuffer::tolerates(std::string_view summary) const {
  return std::ranges::any_of(tolerated.get() | std::views::split('\n'),
                             [&](auto line) { return std::string_view(line) == summary; });
}

void TraceBuffer::clear_trace() {
  std::fill_n(records.begin(), std::min<size_t>(stamps, records.size()), Record{});
  stamps = 0;
  abandoned_at = 0;
  if (std::exchange(leaked, 0) != 0) stacks.set("");
}

Stamp TraceBuffer::log(const Record& record) {
  const uint32_t stamp = stamps.fetch_add(1);
  if (stamp < records.size()) {
    Record& slot = records[stamp];
    slot = {Tag::empty, record.intent, record.check, record.thread, record.op, record.code, record.value};
    std::atomic_ref(slot.tag).store(record.tag, std::memory_order_release);
  }
  return Stamp{stamp};
}

void TraceBuffer::abandon(std::string_view why) {
  uint32_t not_yet = 0;
  if (abandoned_at.compare_exchange_strong(not_yet, std::max(stamps.load(), 1U))) cause.set(why);
}

void TraceBuffer::read(Trace& trace, Ending otherwise) {
  const size_t logged = abandoned_at != 0 ? abandoned_at : stamps;
  // A driver that writes wildly may hit this memory too.
  const auto unsound = [&](const Record& record) {
    return record.tag == Tag::empty || record.tag > Tag::data || record.op >= trace.ops.next_id();
  };
  const auto* first = records.data();
  trace.records.assign(first, std::find_if(first, first + std::min(logged, records.size()), unsound));
  trace.schedule = schedule;
  trace.leaked = leaked;
  trace.ending = otherwise;
  trace.cause.clear();
  if (abandoned_at != 0) {
    trace.ending = Ending::abandoned;
    trace.cause = cause.get();
  } else if (logged > records.size()) {
    trace.ending = Ending::cut;
    trace.cause = "the log is full";
  }
}

}  // namespace cllife
