#include "layer/storage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "layer/driver.hpp"
#include "layer/gates.hpp"
#include "layer/host_memory.hpp"
#include "layer/lock.hpp"

namespace cllife::layer {
namespace {

std::shared_ptr<Storage> locked_storage_of(Object& object) {
  if (!object.detail) object.detail = std::make_shared<Storage>(object);
  return std::static_pointer_cast<Storage>(object.detail);
}

void add_user(const std::shared_ptr<Storage>& storage, const CommandPtr& command, const Object* through) {
  auto& users = storage->users;
  if (users.size() > 2 * storage->pending_uses + 16) {
    std::erase_if(users, [](const Storage::User& user) { return user.command->ended; });
  }
  users.push_back({command, through});
  ++storage->pending_uses;
  command->uses.push_back(storage);
}

auto find_mapping(Storage& storage, const Object& object, const void* pointer) {
  return std::ranges::find_if(storage.mappings, [&](const Mapping& mapping) {
    return mapping.object.get() == &object && mapping.pointer == pointer;
  });
}

/// A mapping that certainly lasts into the command. Behind a user event the command may yet be ordered after the unmap,
/// and two sub-buffers need not overlap.
const Mapping* mapping_in_the_way(const Storage& storage, const Command& command, Access access) {
  if (storage.is_svm || access.sort == Access::Sort::holds || may_be_held_back(command)) return nullptr;
  for (const Mapping& mapping : storage.mappings) {
    const Object* mapped = mapping.object.get();
    const bool related = mapped == access.object || mapped == storage.root.get() || access.object == storage.root.get();
    if (related && mapping.command && (mapping.command->ended || follows(command, *mapping.command)) &&
        obligation::access_while_mapped(access.sort == Access::Sort::writes || access.sort == Access::Sort::may_write,
                                        mapping.for_writing)) {
      return &mapping;
    }
  }
  return nullptr;
}

Verdict freed_premise(const Storage& storage) {
  const CommandPtr free = storage.freed_by ? storage.freed_by->lock() : nullptr;
  return free && !free->ended && any_command_is_gated() ? Verdict::note : Verdict::violation;
}

}  // namespace

Storage::Storage(Object& object)
    : context(object.home.context),
      root(&object),
      subject(subject_of(object)),
      is_svm(kinds::allocations.has(object.kind)) {}

void Storage::dropped(const Object& object, const char* /*function*/) {
  std::vector<Mapping> left;
  {
    const Lock lock(mutex_of(context));
    if (&object == root.get()) subject.released = object.released;
    if (--owners > 0) return;
    left.swap(mappings);
    if (svm) --svm->wrappers;
    if (!is_svm && pending_uses == 0) claim = {};
  }
  // A free of SVM ends its mappings, as the allocator of the C++ bindings assumes. For others nothing is left to unmap
  // with.
  if (is_svm) return;
  for (const Mapping& mapping : left) {
    if (mapping.claim) unseal_sources(mapping.claim->range);
    report(leak_of(mapping, context));
  }
}

void Storage::revived() {
  const Lock lock(mutex_of(context));
  if (owners++ == 0 && svm) ++svm->wrappers;
}

void Storage::evicted() {
  const Lock lock(mutex_of(context));
  if (is_svm) claim = {};
}

void Storage::command_ended() {
  if (--pending_uses > 0) return;
  users.clear();
  if (!is_svm && owners == 0) claim = {};
}

const Command* Storage::pending_user() const {
  const auto user = std::ranges::find_if(users, [](const User& other) { return !other.command->ended; });
  return user == users.end() ? nullptr : user->command.get();
}

std::shared_ptr<Storage> storage_of(Object& object) {
  const Lock lock(mutex_of(object.home.context));
  return locked_storage_of(object);
}

void build_on(Object& child, Object& parent) {
  child.write_only |= parent.write_only;
  if (child.home.context != parent.home.context) return;
  const Lock lock(mutex_of(parent.home.context));
  const auto storage = locked_storage_of(parent);
  ++storage->owners;
  child.detail = storage;
}

void check_accesses(const Command& command, std::span<const Access> accesses) {
  std::vector<Fault> faults;
  const auto blame = [&](Rule rule, const Object& object, std::string_view what, const char* label, Site related) {
    faults.push_back({.rule = rule,
                      .function = command.function,
                      .message = fmt::format("{} uses this {}{}", command.function, info(object.kind).noun, what),
                      .subject = subject_of(object),
                      .related_label = label,
                      .related = related});
  };
  {
    const Lock lock(mutex_of(command.queue->context));
    absl::InlinedVector<const Storage*, 4> borrowers;
    for (const Access access : accesses) {
      const auto* storage = static_cast<const Storage*>(access.object->detail.get());
      if (storage == nullptr || storage->context != command.queue->context) continue;
      if (const Mapping* mapping = mapping_in_the_way(*storage, command, access)) {
        blame(Rule::map_discipline, *access.object, " while it is mapped", "mapped", mapping->birth.site);
        if (access.sort == Access::Sort::may_read || access.sort == Access::Sort::may_write)
          faults.back().premise = Verdict::suspect;
        if (has_terminated_command(storage->context))
          faults.back().premise = Verdict::note;  // The map may be among them.
      }
      if (storage->host.empty()) continue;
      if (storage->svm && storage->svm->freed_by) {
        blame(*obligation::free_svm(true), *access.object, " after the SVM under it was freed", "freed",
              storage->svm->subject.released);
        faults.back().premise = freed_premise(*storage->svm);
      }
      if (storage->host_freed != Site::none) {
        blame(*obligation::free_host_memory({.owned = true, .in_use = true}), *access.object,
              " after its CL_MEM_USE_HOST_PTR memory was freed", "used", storage->host_freed);
        // The mistake is the free.
        std::swap(faults.back().at, faults.back().related);
      }
      if (access.sort == Access::Sort::holds) continue;
      for (const Storage* other : borrowers) {
        if (const auto broken = obligation::use_together(other != storage && other->host.overlaps(storage->host))) {
          blame(*broken, *access.object, " together with another over the same host memory", "the other was created",
                other->subject.created);
        }
      }
      borrowers.push_back(storage);
    }
  }
  if (!faults.empty()) report(faults);
}

void note_accesses(const CommandPtr& command, std::span<const Access> accesses) {
  const Lock lock(mutex_of(command->queue->context));
  if (command->ended) return;
  for (const Access access : accesses) {
    if (access.object->home.context != command->queue->context) continue;
    const auto storage = locked_storage_of(*access.object);
    add_user(storage, command, access.object);
    if (storage->svm) add_user(storage->svm, command, access.object);
  }
}

void note_mapping(Object& object, Mapping mapping, size_t size) {
  mapping.counted = count_mapping(mapping.birth.site, size);
  const Lock lock(mutex_of(object.home.context));
  const auto storage = locked_storage_of(object);
  if (!storage->is_svm && storage->host.empty()) {
    mapping.claim =
        Claim(new Region{Region::Use::mapping, Range::of(mapping.pointer, size), storage->context, mapping.command});
  }
  storage->mappings.push_back(std::move(mapping));
}

Stamp begin_unmap(Object& object, const void* pointer) {
  Stamp made_by = Stamp::never;
  Range mapped;
  {
    const Lock lock(mutex_of(object.home.context));
    Storage& storage = *locked_storage_of(object);
    const auto mapping = find_mapping(storage, object, pointer);
    if (mapping == storage.mappings.end()) return made_by;
    made_by = mapping->birth.op;
    if (mapping->claim) mapped = mapping->claim->range;
  }
  unseal_sources(mapped);
  return made_by;
}

void end_mapping(Object& object, const void* pointer) {
  const Lock lock(mutex_of(object.home.context));
  Storage& storage = *locked_storage_of(object);
  const auto mapping = find_mapping(storage, object, pointer);
  if (mapping != storage.mappings.end()) storage.mappings.erase(mapping);
}

Fault leak_of(const Mapping& mapping, uint32_t context) {
  const Birth& birth = mapping.birth;
  return {
      .rule = Rule::no_leak,
      .function = birth.maker,
      .message = fmt::format("the mapping made by {} is never unmapped", birth.maker),
      .subject = {"mapping", mapping.pointer, birth.site},
      .premise = has_terminated_command(context) ? Verdict::note : Verdict::violation,  // The map may be among them.
      .at = birth.site,
      .cuts_trace = false};
}

void synchronize_users(Storage& storage, const Object* object) {
  std::vector<CommandPtr> ended;
  {
    const Lock lock(mutex_of(storage.context));
    const bool is_root = object == storage.root.object;
    storage.destructor_entered |= is_root && !storage.is_svm;
    for (const Storage::User& user : storage.users) {
      if (is_root || user.through == object) ended.push_back(user.command);
    }
  }
  for (const CommandPtr& command : ended) synchronize(command);
}

Verdict pending_premise() { return unseen_calls ? Verdict::note : Verdict::violation; }

Verdict freed_premise(Object& allocation) {
  const Lock lock(mutex_of(allocation.home.context));
  return freed_premise(*locked_storage_of(allocation));
}

}  // namespace cllife::layer
