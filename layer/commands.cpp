#include "layer/commands.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "layer/driver.hpp"
#include "layer/lock.hpp"
#include "layer/report.hpp"
#include "layer/storage.hpp"

namespace cllife::layer {
namespace {

/// Bounds the memory for an application that never synchronizes.
constexpr size_t max_pending = 1 << 14;

struct alignas(64) Stripe {
  std::mutex mutex;
  std::vector<std::weak_ptr<Queue>> queues;
  size_t host_commands = 0;  ///< Pending, or inside their function.
  bool has_races = false;    ///< Some queue of it has raced.
};
std::array<Stripe, 64> stripes;

Stripe& stripe_of(uint32_t context) { return stripes[context % stripes.size()]; }

void end(Command& command) {
  if (std::exchange(command.ended, true)) return;
  Queue& queue = *command.queue;
  if (command.runs_host_code) --stripe_of(queue.context).host_commands;
  for (const auto& storage : std::exchange(command.uses, {})) storage->command_ended();
  command.after = {};
  command.source = {};
  command.seal = {};
  command.destination = {};
  if (queue.fence.get() == &command) queue.fence = nullptr;
  queue.pending.erase(command.position);
}

/// Ends commands with all that they wait for. The mutex is held throughout, so that no other thread can take a write to
/// have ended and reuse its source meanwhile.
class Sweep {
 public:
  /// For commands that the application has synchronized with: it compares what each write sent with what its source
  /// holds now.
  template <typename Seed>
  static void run(uint32_t context, const Seed& seed) {
    std::vector<Fault> faults;
    {
      const Lock lock(mutex_of(context));
      Sweep sweep;
      seed(sweep);
      sweep.drain(&faults);
    }
    if (!faults.empty()) report(faults);
  }

  /// Gives up on all but the newest `keep` commands of a queue. What they wait for goes too, since a later wait for the
  /// queue could no longer reach it.
  static void forget(Queue& queue, size_t keep) {
    while (queue.pending.size() > keep) {
      forget(CommandPtr(queue.pending.begin()->second));
    }
  }

  static void forget(const CommandPtr& command) {
    Sweep sweep;
    sweep.add(command);
    sweep.drain(nullptr);
  }

  /// The same for every queue of a stripe that belongs to `context`, or to any.
  static void forget(Stripe& stripe, std::optional<uint32_t> context) {
    Sweep sweep;
    sweep.add_all(stripe, context);
    sweep.drain(nullptr);
  }

  void add(const CommandPtr& command) {
    if (!command->ended) work_.push_back(command);
  }
  void add_first(Queue& queue, uint64_t count) {
    for (auto& pending = queue.pending; !pending.empty() && pending.begin()->first < count;) {
      work_.push_back(std::move(pending.extract(pending.begin()).mapped()));
    }
  }
  void add_before(const Command& command) {
    if (command.ended) return;
    if (command.after_unknown) unknown_in_ = command.queue->context;
    for (const CommandPtr& earlier : command.after) add(earlier);
    if (command.after_all) add_first(*command.queue, command.position);
  }

 private:
  void add_all(Stripe& stripe, std::optional<uint32_t> context) {
    for (const auto& weak : stripe.queues) {
      const auto queue = weak.lock();
      if (queue && queue->context == context.value_or(queue->context)) add_first(*queue, queue->enqueued);
    }
  }

  void drain(std::vector<Fault>* faults) {
    while (!work_.empty() || unknown_in_) {
      if (work_.empty()) {
        // Any command of the context may have ended, or may not.
        add_all(stripe_of(*unknown_in_), unknown_in_);
        unknown_in_.reset();
        faults = nullptr;
        continue;
      }
      const CommandPtr command = std::move(work_.back());
      work_.pop_back();
      add_before(*command);
      if (faults != nullptr) unseal(*command, *faults);
      end(*command);
    }
  }

  std::vector<CommandPtr> work_;
  std::optional<uint32_t> unknown_in_;  ///< The context of a command that waits for an event of unknown origin.
};

/// A call that overlaps an enqueue may take effect first, and so not show that the command has ended, though it seems
/// to.
void note_overlap(Queue& queue) {
  if (queue.entering != 0) queue.has_raced = stripe_of(queue.context).has_races = true;
}

/// Any other thread may be counting on the one that enqueued it to flush.
bool is_left_unflushed(const Command& command) {
  return !command.ended && command.position >= command.queue->flushed && command.enqueuer == std::this_thread::get_id();
}

const Command* unflushed_before(const Command& command) {
  const auto found = std::ranges::find_if(command.after, [&](const CommandPtr& listed) {
    return listed->queue != command.queue && is_left_unflushed(*listed);
  });
  return found != command.after.end() ? found->get() : nullptr;
}

}  // namespace

std::mutex& mutex_of(uint32_t context) { return stripe_of(context).mutex; }

// The program may never wait for these writes, so this may be the only look at their sources.
void Queue::dropped(const Object& /*object*/, const char* /*function*/) {
  std::vector<Fault> faults;
  {
    const Lock lock(mutex_of(context));
    for (const auto& [position, command] : pending) {
      if (command->seal && command->source_rectangle.fingerprint() != command->fingerprint) unseal(*command, faults);
    }
  }
  if (!faults.empty()) report(faults);
}

void Queue::evicted() {
  const Lock lock(mutex_of(context));
  Sweep::forget(*this, 0);
}

std::shared_ptr<Queue> make_queue(uint32_t context, bool in_order) {
  auto queue = std::make_shared<Queue>(context, in_order);
  const Lock lock(mutex_of(context));
  auto& queues = stripe_of(context).queues;
  if (queues.size() == queues.capacity()) std::erase_if(queues, [](const auto& other) { return other.expired(); });
  queues.push_back(queue);
  return queue;
}

void assume_in_order(Queue& queue) {
  const Lock lock(mutex_of(queue.context));
  queue.in_order = true;
  Sweep::forget(queue, 0);
}

void enqueue(const CommandPtr& command, bool is_fence) {
  Queue& queue = *command->queue;
  const Lock lock(mutex_of(queue.context));
  note_overlap(queue);
  if (!command->blocks) ++queue.entering;
  command->position = queue.enqueued++;
  ledger::count_command();
  if (command->blocks) queue.flushed = queue.enqueued;
  command->after_all |= queue.in_order;
  if (unflushed_before(*command) != nullptr) {
    constexpr size_t most = 16;
    if (queue.waiting_for_flush.size() == most) queue.waiting_for_flush.erase(queue.waiting_for_flush.begin());
    queue.waiting_for_flush.push_back(command);
  }
  if (queue.fence) command->after.push_back(queue.fence);
  if (is_fence && !queue.in_order) queue.fence = command;
  if (command->runs_host_code) ++stripe_of(queue.context).host_commands;
  queue.pending.emplace_hint(queue.pending.end(), command->position, command);
  Sweep::forget(queue, max_pending);
}

void enqueued(const Command& command) {
  if (!command.blocks) --command.queue->entering;
}

void withdraw(const CommandPtr& command) {
  Queue& queue = *command->queue;
  const Lock lock(mutex_of(queue.context));
  // A barrier that failed stays, as the link to the one before it.
  if (queue.fence != command) end(*command);
}

void synchronize(const CommandPtr& command) {
  if (command) Sweep::run(command->queue->context, [&](Sweep& sweep) { sweep.add(command); });
}

void synchronize_before(const CommandPtr& command) {
  if (command) Sweep::run(command->queue->context, [&](Sweep& sweep) { sweep.add_before(*command); });
}

void synchronize(Queue& queue, uint64_t count) {
  Sweep::run(queue.context, [&](Sweep& sweep) { sweep.add_first(queue, count); });
}

uint64_t enqueued_so_far(Queue& queue) {
  const Lock lock(mutex_of(queue.context));
  note_overlap(queue);
  return queue.flushed = queue.enqueued;
}

void forget(const CommandPtr& command) {
  const Lock lock(mutex_of(command->queue->context));
  Sweep::forget(command);
}

void note_flush(Queue& queue) {
  const Lock lock(mutex_of(queue.context));
  queue.flushed = queue.enqueued;
}

void check_flushed(Queue& queue, const Command* awaited, const char* function) {
  std::vector<Fault> faults;
  {
    const Lock lock(mutex_of(queue.context));
    std::erase_if(queue.waiting_for_flush, [&](const std::weak_ptr<Command>& weak) {
      const CommandPtr waiter = weak.lock();
      const Command* listed = waiter ? unflushed_before(*waiter) : nullptr;
      if (listed == nullptr || (awaited != nullptr && !follows(*awaited, *waiter))) return listed == nullptr;
      faults.push_back({.rule = *obligation::poll(false),
                        .function = function,
                        .message = fmt::format("{} waits for a {} that lists a {} of another queue, which has not been "
                                               "flushed; a driver need never start it",
                                               function, waiter->function, listed->function),
                        .premise = std::max(pending_premise(), Verdict::suspect),
                        .related_label = "left unflushed",
                        .related = listed->site,
                        .cuts_trace = false});
      return true;
    });
  }
  if (!faults.empty()) report(faults);
}

void note_poll(Command& command, cl_int status, Site site) {
  // A look or two at a command, with a proper wait to follow, relies on nothing.
  constexpr int patience = 16;
  obligation::Broken broken;
  bool is_loop = false;
  {
    const Lock lock(mutex_of(command.queue->context));
    if (!is_left_unflushed(command)) return;
    Command::Polls& polls = command.polls;
    if (polls.site != site || polls.commands != ledger::commands()) polls = {site, ledger::commands()};
    is_loop = ++polls.count > 1;
    if (polls.count == patience || (status == CL_COMPLETE && polls.count < patience)) broken = obligation::poll(false);
  }
  if (!broken) return;
  report({.rule = *broken,
          .function = "clGetEventInfo",
          .message =
              fmt::format("clGetEventInfo polls a {} whose queue has not been flushed; a driver need never start it",
                          command.function),
          // A first look that finds it complete may be a loop that was lucky, or no loop.
          .premise = is_loop && !unseen_calls ? Verdict::suspect : Verdict::note,
          .related_label = "enqueued",
          .related = command.site,
          .cuts_trace = false});
}

void forget_commands(std::optional<uint32_t> context) {
  for (Stripe& stripe : context ? std::span(&stripe_of(*context), 1) : std::span<Stripe>(stripes)) {
    const Lock lock(stripe.mutex);
    Sweep::forget(stripe, context);
  }
}

bool follows(const Command& later, const Command& earlier) {
  std::unordered_set<const Command*> seen;
  std::map<const Queue*, uint64_t> swept;
  std::vector<const Command*> work{&later};
  while (!work.empty()) {
    const Command& command = *work.back();
    work.pop_back();
    if (&command == &earlier || command.after_unknown) return true;
    if (!seen.insert(&command).second) continue;
    for (const CommandPtr& next : command.after) work.push_back(next.get());
    if (!command.after_all) continue;
    if (command.queue == earlier.queue && earlier.position < command.position) return true;
    const auto& pending = command.queue->pending;
    uint64_t& from = swept[command.queue.get()];
    for (auto next = pending.lower_bound(from); next != pending.end() && next->first < command.position; ++next) {
      work.push_back(next->second.get());
    }
    from = std::max(from, command.position);
  }
  return false;
}

void unseal(Command& command, std::vector<Fault>& faults) {
  if (!std::exchange(command.seal, {})) return;
  const auto now = command.source_rectangle.fingerprint();
  const auto broken = obligation::reuse_transfer_memory(now && now != command.fingerprint);
  if (!broken) return;
  faults.push_back(
      {.rule = *broken,
       .function = command.function,
       .message = fmt::format("the source of a non-blocking {} was changed before the program had synchronized with it",
                              command.function),
       .subject = {"host memory", command.source_rectangle.start},
       .premise = pending_premise(),
       .related_label = "found changed",
       .related = here(),
       .at = command.site});
}

bool sources_may_be_written(uint32_t context) {
  const Stripe& stripe = stripe_of(context);
  const auto has_raced = [&](const std::weak_ptr<Queue>& weak) {
    const auto queue = weak.lock();
    return queue && queue->context == context && queue->has_raced;
  };
  return stripe.host_commands != 0 || (stripe.has_races && std::ranges::any_of(stripe.queues, has_raced));
}

HostFunction::HostFunction(const CommandPtr& command) {
  if (!command) return;
  context_ = command->queue->context;
  const Lock lock(mutex_of(*context_));
  ++stripe_of(*context_).host_commands;
}

HostFunction::~HostFunction() {
  if (!context_) return;
  const Lock lock(mutex_of(*context_));
  --stripe_of(*context_).host_commands;
}

}  // namespace cllife::layer
