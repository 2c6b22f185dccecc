#include "layer/host_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "layer/driver.hpp"
#include "layer/lock.hpp"

namespace cllife::layer {
namespace {

using Use = Region::Use;

std::atomic<bool> uses_system_svm;

Object* allocation_of(const Region& region) {
  const auto storage = region.use == Use::svm ? region.storage.lock() : nullptr;
  return storage ? storage->root.get() : nullptr;
}

/// Such memory is the driver's to free.
bool is_drivers(const std::shared_ptr<Region>& region) {
  const Object* allocation = allocation_of(*region);
  return region->use == Use::mapping || (allocation != nullptr && allocation->owned > 0);
}

/// A mapping is the host's alone from the end of its command to the unmap.
bool driver_may_write(const std::shared_ptr<Region>& region) {
  if (region->use != Use::mapping) return is_drivers(region);
  const Lock lock(mutex_of(region->context));
  const CommandPtr map = region->command.lock();
  return !map || !map->ended;
}

struct LentFrame {
  std::weak_ptr<Command> command;
  StackFrame frame;
  Use use;
};
using LentFrames = std::vector<LentFrame>;

/// Reading a source twice costs as much as the transfer. A mistake mostly shows in the first turns of its loop, so
/// later ones are only sampled.
bool is_well_tried(Site site, size_t size) {
  constexpr size_t fully_compared = size_t{64} << 20;
  size_t& written = PerThread<std::unordered_map<Site, size_t>>::get()[site];
  return std::exchange(written, written + size) >= fully_compared;
}

std::optional<Fault> free_of_transfer(Region& region, const char* function) {
  const CommandPtr command = region.command.lock();
  const auto broken = obligation::reuse_transfer_memory(command && !command->ended);
  if (!broken) return std::nullopt;
  (region.use == Use::source ? command->source : command->destination) = {};
  command->seal = {};
  return Fault{
      .rule = *broken,
      .function = function,
      .message = fmt::format("{} of the {} of a non-blocking {} that the program has not synchronized with", function,
                             region.use == Use::source ? "source" : "destination", command->function),
      .subject = {"host memory", reinterpret_cast<const void*>(region.range.begin)},
      .premise = pending_premise(),
      .related_label = "enqueued",
      .related = command->site};
}

std::optional<Fault> free_of_host_ptr(const Region& region, const char* function) {
  const auto storage = region.storage.lock();
  if (!storage || !storage->claim) return std::nullopt;
  storage->claim = {};
  const Command* user = storage->pending_user();
  const auto broken = obligation::free_host_memory({storage->destructor_entered, storage->owners > 0, user != nullptr});
  // Freeing after a finish and the last release is an open question on paper, and what every application does.
  if (broken != Rule::keep_host_ptr) return std::nullopt;
  Fault fault{
      .rule = *broken,
      .function = function,
      .message = fmt::format("{} of the CL_MEM_USE_HOST_PTR memory of this {}, ", function, storage->subject.noun),
      .subject = storage->subject};
  if (user != nullptr) {
    fault.message += fmt::format("which an unfinished {} uses", user->function);
    fault.premise = pending_premise();
    fault.related_label = "enqueued";
    fault.related = user->site;
  } else {
    fault.message += "which is idle but not yet released";
    fault.premise = Verdict::note;
    storage->host_freed = fault.at;
  }
  return fault;
}

}  // namespace

void lend_host_ptr(Object& object, Range host) {
  const auto storage = storage_of(object);
  const Regions around = regions_in(host, {Use::mapping, Use::svm});
  unseal_sources(host);
  const Lock lock(mutex_of(storage->context));
  storage->host = host;
  for (const auto& region : around) {
    if (region->use != Use::svm || region->context != storage->context || !is_drivers(region)) continue;
    storage->svm = region->storage.lock();
    ++storage->svm->wrappers;
    break;
  }
  const Use use = std::ranges::any_of(around, is_drivers) ? Use::device_writes : Use::host_ptr;
  storage->claim = Claim(new Region{use, host, storage->context, {}, storage});
}

void lend_to_transfer(const CommandPtr& command, HostRectangle rectangle, Use use) {
  const Range range = rectangle.range();
  if (range.empty()) return;
  rectangle.is_sampled = use == Use::source && is_well_tried(command->site, range.end - range.begin);
  const Regions around = regions_in(range, {Use::mapping, Use::svm});
  const bool mapped = std::ranges::any_of(around, is_drivers);
  const bool may_seal = use == Use::source && !uses_system_svm && std::ranges::none_of(around, driver_may_write) &&
                        regions_in(range, {Use::destination, Use::device_writes, Use::host_ptr}, 1).empty();
  const uint32_t context = command->queue->context;
  const Lock lock(mutex_of(context));
  if (command->ended) return;
  if (use == Use::destination) {
    command->destination = Claim(new Region{mapped ? Use::device_writes : use, range, context, command});
  } else if (!mapped) {
    command->source = Claim(new Region{use, range, context, command});
  }
  const auto fingerprint = may_seal && !sources_may_be_written(context) ? rectangle.fingerprint() : std::nullopt;
  if (!fingerprint) return;
  command->seal = Claim(new Region{Use::sealed, range, context, command});
  command->source_rectangle = rectangle;
  command->fingerprint = *fingerprint;
}

void unseal_sources(Range range) {
  std::vector<Fault> faults;
  for (const auto& region : regions_in(range, Use::sealed)) {
    const Lock lock(mutex_of(region->context));
    if (const CommandPtr command = region->command.lock()) unseal(*command, faults);
  }
  if (!faults.empty()) report(faults);
}

void note_system_svm() {
  if (!uses_system_svm && !uses_system_svm.exchange(true)) unseal_sources({0, UINTPTR_MAX});
}

Regions lent_in(Range range) { return regions_in(range, {Use::source, Use::destination, Use::host_ptr}); }

void check_given_up(const Regions& lent, const char* function) {
  for (const auto& region : lent) {
    std::optional<Fault> fault;
    {
      const Lock lock(mutex_of(region->context));
      fault = region->use == Use::host_ptr ? free_of_host_ptr(*region, function) : free_of_transfer(*region, function);
    }
    if (fault) report(*fault);
  }
}

void check_free(void* block, size_t size) {
  check_given_up(lent_in(Range::of(block, size)), "free");
  Object* allocation = find(block);
  if (allocation == nullptr || !kinds::allocations.has(allocation->kind) || allocation->owned <= 0 || unseen_calls)
    return;
  // A driver may free what was leaked when its context goes, inside a call or on a thread of its own.
  const ThreadState* thread = PerThread<ThreadState>::peek();
  if (thread == nullptr || thread->shared.site != 0) return;
  const Fault fault{
      .rule = Rule::svm_free_when_idle,
      .function = "free",
      .message = fmt::format("free of SVM that {} made, and that only OpenCL may free", allocation->maker),
      .subject = subject_of(*allocation)};
  report(fault);
  take_reference(*allocation, fault.function, fault.at);
}

std::optional<StackFrame> StackFrame::around(const void* variable, const Path& path) {
  const auto above =
      std::ranges::find_if(path.links(), [&](Link link) { return std::less<const void*>()(variable, link.slot); });
  if (std::less()(variable, path.depth) || above == path.links().end()) return std::nullopt;
  return StackFrame{*above, path.bottom};
}

bool StackFrame::has_returned(const Path& path) const {
  const bool reaches = path.length < path.room.size() || path.links().back().slot >= link.slot;
  return path.bottom == bottom && reaches && !std::ranges::contains(path.links(), link);
}

void lend_stack_frame(const CommandPtr& command, StackFrame frame, Use use) {
  // One is enough to name the mistake, and every call of the thread looks at all.
  constexpr size_t most = 16;
  LentFrames& frames = PerThread<LentFrames>::get();
  if (frames.size() == most) frames.erase(frames.begin());
  frames.push_back({command, frame, use});
}

void check_stack_frames(const Path& path, Site site) {
  LentFrames* frames = PerThread<LentFrames>::peek();
  if (frames == nullptr || frames->empty()) return;
  std::vector<Fault> faults;
  std::erase_if(*frames, [&](const LentFrame& lent) {
    const CommandPtr command = lent.command.lock();
    if (!command || !lent.frame.has_returned(path)) return !command;
    const Lock lock(mutex_of(command->queue->context));
    Claim& claim = lent.use == Use::source ? command->source : command->destination;
    const auto broken = obligation::reuse_transfer_memory(claim && !command->ended);
    if (!broken) return true;
    faults.push_back({.rule = *broken,
                      .function = command->function,
                      .message = fmt::format("the {} of a non-blocking {} is a local variable of a function that has "
                                             "returned before the program synchronized with it",
                                             lent.use == Use::source ? "source" : "destination", command->function),
                      .subject = {"host memory", reinterpret_cast<const void*>(claim->range.begin)},
                      .premise = pending_premise(),
                      .related_label = "found returned",
                      .related = site,
                      .at = command->site});
    claim = {};
    command->seal = {};
    return true;
  });
  if (!faults.empty()) report(faults);
}

void note_svm(Object& allocation) {
  const auto storage = storage_of(allocation);
  const Lock lock(mutex_of(storage->context));
  storage->claim =
      Claim(new Region{Use::svm, Range::of(allocation.handle, allocation.size), storage->context, {}, storage});
}

Object* svm_at(const void* pointer, bool only_svm) {
  Object* freed = nullptr;
  for (const auto& region : regions_in(Range::of(pointer, 1), Use::svm)) {
    Object* allocation = allocation_of(*region);
    if (allocation == nullptr) continue;
    if (allocation->owned > 0) return allocation;
    const bool must_be_meant = only_svm && !allocation->home.system_svm && !unseen_calls && find(pointer) == allocation;
    if (must_be_meant || handle_is_reserved(*allocation)) freed = allocation;
  }
  return freed;
}

void check_svm_free(Object& allocation, const Command* by, const char* function) {
  const auto storage = storage_of(allocation);
  std::optional<Fault> fault;
  {
    const Lock lock(mutex_of(storage->context));
    if (by != nullptr && by->queue->context != storage->context) return;
    const auto user = std::ranges::find_if(storage->users, [&](const Storage::User& other) {
      return !other.command->ended && (by == nullptr || !follows(*by, *other.command));
    });
    const Command* pending = user == storage->users.end() ? nullptr : user->command.get();
    // A buffer may still be released before an enqueued free runs.
    const auto broken = obligation::free_svm(pending != nullptr || (by == nullptr && storage->wrappers > 0));
    if (!broken) return;
    fault = {.rule = *broken,
             .function = function,
             .message = pending ? fmt::format("{} of SVM that an unfinished {} uses", function, pending->function)
                                : fmt::format("{} of SVM under a memory object that is not yet released", function),
             .subject = subject_of(allocation),
             .premise = pending ? pending_premise() : Verdict::violation,
             .related_label = "enqueued",
             .related = pending ? pending->site : Site::none};
    if (by != nullptr && may_be_held_back(*by)) fault->premise = Verdict::note;
  }
  report(*fault);
}

void note_enqueued_free(Object& allocation, const CommandPtr& by) {
  const auto storage = storage_of(allocation);
  const Lock lock(mutex_of(storage->context));
  if (by->queue->context == storage->context) storage->freed_by = by;
}

}  // namespace cllife::layer
