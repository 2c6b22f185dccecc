#include "layer/ledger.hpp"

#include <cstring>

#include "layer/lock.hpp"
#include "layer/mapped_file.hpp"
#include "layer/report.hpp"

namespace cllife::layer::ledger {
namespace {

constexpr size_t cache_line = 64;

struct Book {
  std::mutex mutex;
  MappedFile<size_t{256} << 20, size_t{64} << 10> file;
  size_t used = sizeof(wire::Ledger);
  bool is_full = false;
  wire::Ledger spare{};
  std::atomic<wire::Ledger*> header = &spare;
};
Book* book = new Book;

/// Needs the mutex.
void* allocate(size_t size) {
  size = (size + cache_line - 1) / cache_line * cache_line;
  const size_t end = book->used + size;
  if (!book->is_full && (end <= book->file.size() || book->file.grow(own_file(wire::ledger_suffix), end))) {
    if (book->header == &book->spare)
      book->header = new (book->file.data()) wire::Ledger{.address = reinterpret_cast<uintptr_t>(book->file.data())};
    return book->file.data() + std::exchange(book->used, end);
  }
  book->is_full = true;
  book->header.load()->incomplete = 1;
  return std::aligned_alloc(cache_line, size);
}

template <typename Record>
Record& add(Record record, uintptr_t wire::Ledger::* newest) {
  const Lock lock(book->mutex);
  void* place = allocate(sizeof record);
  uintptr_t& list = book->header.load()->*newest;
  record.older = list;
  auto* added = new (place) Record(record);
  if (!book->is_full) std::atomic_ref(list).store(reinterpret_cast<uintptr_t>(added));
  return *added;
}

}  // namespace

const char* add_text(std::string_view text) {
  const Lock lock(book->mutex);
  auto* copy = static_cast<char*>(allocate(text.size() + 1));
  copy[text.copy(copy, text.size())] = '\0';
  return copy;
}

wire::Tally& add_tally(const char* site, Kind kind) {
  return add(wire::Tally{.site = reinterpret_cast<uintptr_t>(site), .kind = kind, .first = now()},
             &wire::Ledger::tallies);
}

wire::Thread& add_thread() { return add(wire::Thread{}, &wire::Ledger::threads); }

void count_command() { std::atomic_ref(book->header.load()->commands).fetch_add(1, std::memory_order_relaxed); }
uint64_t commands() { return std::atomic_ref(book->header.load()->commands).load(std::memory_order_relaxed); }
wire::Moment now() { return {commands(), wire::milliseconds()}; }

void note_crash(int signal) { book->header.load()->crash = signal; }

void forget() { book = new Book; }

}  // namespace cllife::layer::ledger
