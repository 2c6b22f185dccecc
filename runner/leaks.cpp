// A leak is growth that goes on. That takes in what is still reachable, such as an object with a reference too many,
// which LeakSanitizer passes over, and leaves out caches, which level off.

#include "runner/leaks.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>
#include <unwind.h>

#include <ctime>
#include <map>
#include <mutex>

#include "runner/cached_objects.hpp"
#include "runner/executor.hpp"
#include "runner/hooks.h"
#include "runner/supervised.hpp"

namespace cllife {
namespace {

struct Block {
  size_t size;
  std::vector<void*> stack;
};

enum class Recording : uint8_t { off, all, frees };

std::atomic<int64_t> block_count = 0;
std::atomic<uint64_t>* allocated_sizes = nullptr;
thread_local bool uncounted = false;
std::atomic<Recording> recording = Recording::off;

// A driver's threads allocate until the very end, so this is never destroyed.
struct Recorded {
  std::mutex mutex;
  std::map<const volatile void*, Block> blocks;
  std::vector<std::pair<uintptr_t, uintptr_t>> compiler;  ///< Where the code of its libraries begins and ends.
}& recorded = *new Recorded;

/// Compilers keep their types, names and passes for good, and a driver can do nothing about that.
void find_compiler() {
  decltype(recorded.compiler) found;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* ranges) {
        std::string_view name = library->dlpi_name;
        name.remove_prefix(name.rfind('/') + 1);
        if (!name.contains("LLVM") && (!name.contains("clang") || name.contains("clang_rt"))) return 0;
        for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
          if ((segment.p_flags & PF_X) != 0)
            static_cast<decltype(&found)>(ranges)->emplace_back(start, start + segment.p_memsz);
        }
        return 0;
      },
      &found);
  const std::scoped_lock lock(recorded.mutex);
  recorded.compiler = std::move(found);
}

/// For a compiler that is linked into the driver.
bool has_compiler_symbol(const void* address) {
  Dl_info where{};
  const std::string_view symbol = dladdr(address, &where) != 0 && where.dli_sname != nullptr ? where.dli_sname : "";
  return symbol.starts_with("_ZN4llvm") || symbol.starts_with("_ZN5clang");
}

/// Adds a frame to a stack. One of the compiler's empties it, and ends the unwinding, which is most of a check's time.
_Unwind_Reason_Code add_frame(_Unwind_Context* frame, void* to) {
  constexpr size_t deepest = 48;
  auto& stack = *static_cast<std::vector<void*>*>(to);
  const uintptr_t address = _Unwind_GetIP(frame);
  const auto holds_it = [&](const auto& range) { return range.first <= address && address < range.second; };
  stack.push_back(reinterpret_cast<void*>(address));
  const std::scoped_lock lock(recorded.mutex);
  if (std::ranges::any_of(recorded.compiler, holds_it)) stack.clear();
  return stack.empty() || stack.size() == deepest ? _URC_END_OF_STACK : _URC_NO_REASON;
}

void on_allocation(const volatile void* block, size_t size) {
  const uint64_t bit = uint64_t{1} << size / 8 % 64;
  if ((allocated_sizes->load(std::memory_order_relaxed) & bit) == 0)
    allocated_sizes->fetch_or(bit, std::memory_order_relaxed);
  if (uncounted) return;
  block_count.fetch_add(1, std::memory_order_relaxed);
  if (recording.load(std::memory_order_relaxed) != Recording::all) return;
  uncounted = true;
  {
    std::vector<void*> stack;
    _Unwind_Backtrace(add_frame, &stack);
    const std::scoped_lock lock(recorded.mutex);
    if (!stack.empty()) recorded.blocks[block] = {size, {stack.begin() + 1, stack.end()}};
  }
  uncounted = false;
}

void on_free(const volatile void* block) {
  if (uncounted) return;
  block_count.fetch_sub(1, std::memory_order_relaxed);
  if (recording.load(std::memory_order_relaxed) == Recording::off) return;
  uncounted = true;
  {
    const std::scoped_lock lock(recorded.mutex);
    recorded.blocks.erase(block);
  }
  uncounted = false;
}

/// The blocks that one stack allocated and nothing freed.
struct Site {
  std::vector<void*> stack;
  size_t blocks = 0;
  size_t bytes = 0;  ///< For each repeat.
};

class Repeater {
 public:
  Repeater(WorkerContext& worker_context, const Machine& plan, Purpose purpose)
      : worker_context_(worker_context), trace_buffer_(worker_context.trace_buffer()), plan_(plan), purpose_(purpose) {}

  /// Whether the heap grows in each of ever longer rows of repeats: up to `shortest`, and within `time` of the
  /// processor's, up to `longest`. A driver may leak on only some of its ways through a program.
  bool keeps_growing(size_t shortest, size_t longest, std::chrono::milliseconds time) {
    const clock_t end = clock() + time.count() * (CLOCKS_PER_SEC / 1000);
    for (; row_ <= shortest || (row_ <= longest && clock() < end); row_ *= 2) {
      const HeapWatch watch;
      repeat(row_);
      if (watch.growth() < std::max<int64_t>(static_cast<int64_t>(row_) / 4, 1)) return false;
    }
    return trace_buffer_.abandoned_at == 0;
  }

  /// The largest first.
  std::vector<Site> leaking_sites() {
    const size_t repeats = std::min<size_t>(row_ / 2, 16);
    find_compiler();
    {
      const HeapWatch watch;
      recording = Recording::all;
      repeat(repeats);
      schedule_settle();
      // What a driver keeps only until the next time goes now.
      recording = Recording::frees;
      repeat(2);
      schedule_settle();
      recording = Recording::off;
    }
    const std::scoped_lock lock(recorded.mutex);
    std::map<std::vector<void*>, Site> by_stack;
    for (const auto& [address, block] : std::exchange(recorded.blocks, {})) {
      Site& site = by_stack[block.stack];
      site = {block.stack, site.blocks + 1, site.bytes + block.size};
    }
    std::vector<Site> sites;
    for (Site& site : by_stack | std::views::values) {
      site.bytes = std::max<size_t>((site.bytes + repeats / 2) / repeats, 1);
      if (site.blocks > 1 && trace_buffer_.abandoned_at == 0 && std::ranges::none_of(site.stack, has_compiler_symbol))
        sites.push_back(std::move(site));
    }
    std::ranges::stable_sort(sites, std::greater{}, &Site::bytes);
    return sites;
  }

 private:
  void repeat(size_t count) {
    for (; count > 0 && trace_buffer_.abandoned_at == 0; --count) {
      trace_buffer_.clear_trace();
      Executor(worker_context_, plan_, purpose_).run();
    }
  }

  WorkerContext& worker_context_;
  TraceBuffer& trace_buffer_;
  const Machine& plan_;
  Purpose purpose_;
  size_t row_ = 2;
};

}  // namespace

void count_heap_blocks(std::atomic<uint64_t>& sizes) {
  allocated_sizes = &sizes;
  uncounted = true;
  heap_install_hooks(on_allocation, on_free);
  using Install = decltype(heap_install_hooks);
  if (void* install = dlsym(RTLD_DEFAULT, "__sanitizer_install_malloc_and_free_hooks"))
    reinterpret_cast<Install*>(install)(on_allocation, on_free);
}

HeapWatch::HeapWatch() : before_(block_count) { uncounted = false; }

HeapWatch::~HeapWatch() { uncounted = true; }

int64_t HeapWatch::growth() const {
  if (block_count > before_) schedule_settle();
  return block_count - before_;
}

bool releases_everything(const Machine& plan) {
  const Program& program = plan.program();
  const auto is_left_open = [&](Id id) {
    return (program[id].is(Effect::maps) && plan[id].unmapped_by == Id::none) ||
           (plan[id].kind == Kind::user_event && plan[id].set_by == Id::none);
  };
  if (program.probe || program.has(Call::exit) || plan.terminates()) return false;
  for (Id id : program.ids()) {
    if (is_left_open(id)) return false;
  }
  return true;
}

void check_for_leak(WorkerContext& worker_context, const Machine& plan, LeakCheck depth) {
  if (depth == LeakCheck::none || !releases_everything(plan)) return;
  using namespace std::chrono_literals;
  // Making a program for its kernels takes long. But what a warm context holds on to might go with it, so that accuses
  // nobody.
  const bool hurries =
      depth != LeakCheck::full && cached_objects(plan).program != Id::none && !plan.objects(Kind::kernel).empty();
  Repeater repeater(worker_context, plan, hurries ? Purpose::warm_repeat : Purpose::repeat);
  schedule_settle();
  if (!repeater.keeps_growing(4, 16, 20ms)) return;
  std::vector<Site> sites = repeater.leaking_sites();
  if (sites.empty() || (depth == LeakCheck::search && !repeater.keeps_growing(4, 512, 50ms))) return;
  if (depth == LeakCheck::full) {
    if (!repeater.keeps_growing(32, 8192, 1500ms)) return;
    sites = repeater.leaking_sites();
  }
  constexpr size_t most_stacks = 4;
  for (const Site& site : sites) worker_context.trace_buffer().leaked += site.bytes;
  for (const Site& site : sites | std::views::take(most_stacks))
    append_stack(fmt::format("{} bytes for each repeat, allocated here", site.bytes), site.stack);
}

}  // namespace cllife
