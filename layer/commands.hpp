#pragma once

// Which commands the application knows to have ended. A command is pending from its enqueue until the application has
// synchronized with it or with something that comes after it, however early the driver really ran it.

#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "layer/gates.hpp"
#include "layer/host_rectangle.hpp"
#include "layer/regions.hpp"
#include "layer/report.hpp"

namespace cllife::layer {

struct Queue;
using CommandPtr = std::shared_ptr<Command>;

/// Guards the commands, queues and storage of a context, which never depend on those of another.
std::mutex& mutex_of(uint32_t context);

/// The detail of an event.
struct Command : Detail {
  std::shared_ptr<Queue> queue;
  uint64_t position = 0;
  const char* function = nullptr;
  Site site = Site::none;

  bool ended = false;
  bool after_all = false;          ///< Comes after every earlier command of its queue.
  bool after_unknown = false;      ///< Waits for an event of unknown origin, and so perhaps for anything.
  bool behind_user_event = false;  ///< It lists one that was not set yet.
  bool blocks = false;
  bool runs_host_code = false;
  std::thread::id enqueuer = std::this_thread::get_id();
  /// The latest queries of its status while it was unflushed, if all came from one site with no enqueue between them.
  struct Polls {
    Site site = Site::none;
    uint64_t commands = 0;
    int count = 0;
  } polls;
  std::vector<CommandPtr> after;

  std::vector<std::shared_ptr<Storage>> uses;
  Claim destination;
  Claim source;
  Claim seal;
  HostRectangle source_rectangle;
  uint64_t fingerprint = 0;
};

struct Queue : Detail {
  Queue(uint32_t in_context, bool is_in_order) : context(in_context), in_order(is_in_order) {}
  void dropped(const Object& object, const char* function) override;
  void evicted() override;

  const uint32_t context;
  bool in_order;
  uint64_t enqueued = 0;
  uint64_t flushed = 0;           ///< How many of them.
  std::atomic<int> entering = 0;  ///< Non-blocking enqueues that have not returned.
  bool has_raced = false;
  std::map<uint64_t, CommandPtr> pending;
  CommandPtr fence;
  /// Its latest commands that listed an event of another queue before that was flushed.
  std::vector<std::weak_ptr<Command>> waiting_for_flush;
};

struct Semaphore : Detail {
  CommandPtr signal;
  bool is_shared = false;  ///< With another API, which can signal it and wait for it unseen.
};

std::shared_ptr<Queue> make_queue(uint32_t context, bool in_order);
/// For a queue whose mode has changed: of the two, this one lets fewer commands be pending.
void assume_in_order(Queue& queue);

/// Puts a command at the end of its queue. This comes before the call, since its callbacks may run inside that.
void enqueue(const CommandPtr& command, bool is_fence);
/// The call has returned.
void enqueued(const Command& command);
/// The call failed.
void withdraw(const CommandPtr& command);

/// The application has learnt that a command has ended, and so has everything before it.
void synchronize(const CommandPtr& command);
/// The same for everything before a command that has begun.
void synchronize_before(const CommandPtr& command);
/// The same for the first `count` commands of a queue.
void synchronize(Queue& queue, uint64_t count);
/// For a finish, which flushes too.
uint64_t enqueued_so_far(Queue& queue);
/// Gives up on a command and all before it: the application can learn of their end in a way that is unseen.
void forget(const CommandPtr& command);
/// Gives up on the pending commands of one context, or of all.
void forget_commands(std::optional<uint32_t> context);

void note_flush(Queue& queue);
/// Reports a wait for a command, or with none for the whole queue, that depends on another queue's unflushed command.
void check_flushed(Queue& queue, const Command* awaited, const char* function);
/// Reports a loop that waits for an unflushed command by asking for its status.
void note_poll(Command& command, cl_int status, Site site);

/// What is behind an event, taken before the wait: by its end a callback may have dropped the event.
struct Awaited {
  explicit Awaited(const Object* event)
      : command(event != nullptr ? event->as<Command>() : nullptr),
        unknown(!command && (event == nullptr || event->kind != Kind::user_event)) {}
  void ended() const { unknown ? forget_commands(std::nullopt) : synchronize(command); }
  /// The application has learnt the event's status.
  void reached(cl_int status) const {
    if (status <= CL_COMPLETE) ended();
    if (status == CL_RUNNING) synchronize_before(command);
  }

  CommandPtr command;
  bool unknown;
};

/// The time for which the function of a command runs, though the command counts as ended.
class HostFunction {
 public:
  explicit HostFunction(const CommandPtr& command);
  HostFunction(const HostFunction&) = delete;
  HostFunction& operator=(const HostFunction&) = delete;
  ~HostFunction();

 private:
  std::optional<uint32_t> context_;
};

/// A user event may be what orders this command after another, in a way that no wait list shows.
inline bool may_be_held_back(const Command& command) { return command.behind_user_event || any_command_is_gated(); }

/// These need the context's mutex. A command that waits for something unknown counts as following everything.
bool follows(const Command& later, const Command& earlier);
/// By a command that the layer cannot tell to be pending, or whose writes it cannot see.
bool sources_may_be_written(uint32_t context);
/// Compares the source of a pending write, for the last time, with what it held at the enqueue.
void unseal(Command& command, std::vector<Fault>& faults);

}  // namespace cllife::layer
