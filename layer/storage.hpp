#pragma once

// The memory behind buffers, images and SVM allocations: who owns it, which commands use it, and where it is mapped.

#include <memory>
#include <span>
#include <vector>

#include "layer/commands.hpp"
#include "layer/report.hpp"

namespace cllife::layer {

struct Mapping {
  Ref object;
  const void* pointer;
  bool for_writing;
  CommandPtr command;
  Birth birth;
  Claim claim;
  std::shared_ptr<void> counted = {};
};

/// The detail of an SVM allocation, or of a memory object and everything that is built on it. A plain buffer gets one
/// only when it is first used. The context's mutex guards it.
struct Storage : Detail {
  explicit Storage(Object& object);
  void dropped(const Object& object, const char* function) override;
  void revived() override;
  void evicted() override;
  void command_ended();
  /// One of the commands that use it and are pending, if any.
  const Command* pending_user() const;

  struct User {
    CommandPtr command;
    const Object* through;
  };

  const uint32_t context;
  const Ref root;
  Subject subject;
  const bool is_svm;
  int owners = 1;
  size_t pending_uses = 0;
  std::vector<User> users;
  std::vector<Mapping> mappings;
  bool destructor_entered = false;

  Range host;                                      ///< Of CL_MEM_USE_HOST_PTR.
  Site host_freed = Site::none;                    ///< Where that was freed while the object was owned and idle.
  Claim claim;                                     ///< On that, or on the SVM allocation itself.
  std::shared_ptr<Storage> svm;                    ///< The allocation that `host` lies in.
  int wrappers = 0;                                ///< The owned objects that lie in this allocation.
  std::optional<std::weak_ptr<Command>> freed_by;  ///< If the free of this allocation was enqueued.
};

/// A command's use of a memory object or SVM allocation. A kernel need not touch its argument, and can only write some.
struct Access {
  enum class Sort : uint8_t { holds, may_read, may_write, reads, writes };
  Object* object;
  Sort sort;
};

std::shared_ptr<Storage> storage_of(Object& object);
/// Makes a new sub-buffer or image share the storage of what it is made from.
void build_on(Object& child, Object& parent);

/// Reports what is wrong with a command's use of memory, before the driver gets to see it.
void check_accesses(const Command& command, std::span<const Access> accesses);
void note_accesses(const CommandPtr& command, std::span<const Access> accesses);

void note_mapping(Object& object, Mapping mapping, size_t size);
/// An unmap of `pointer` is about to be enqueued. Gives the operation that made the mapping.
Stamp begin_unmap(Object& object, const void* pointer);
void end_mapping(Object& object, const void* pointer);
Fault leak_of(const Mapping& mapping, uint32_t context);

/// Whatever used the object has ended.
void synchronize_users(Storage& storage, const Object* object);

/// A finding that rests on a command being pending is only a note if the application can wait in ways that are unseen.
Verdict pending_premise();
/// A use of SVM after its enqueued free is only a note while a user event may be holding that back.
Verdict freed_premise(Object& allocation);

}  // namespace cllife::layer
