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
  size_t host_commands = 0;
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

void forget(Queue& queue, size_t keep) {
  while (queue.pending.size() > keep) end(*CommandPtr(queue.pending.begin()->second));
}

/// Ends commands with all that they wait for, and compares what each write sent with what its source holds now. The
/// mutex is held throughout, so that no other thread can take a write to have ended and reuse its source meanwhile.
class Sweep {
 public:
  template <typename Seed>
  static void run(uint32_t context, const Seed& seed) {
    Sweep sweep;
    {
      const Lock lock(mutex_of(context));
      seed(sweep);
      sweep.drain();
    }
    if (!sweep.faults_.empty()) report(sweep.faults_);
    if (sweep.met_unknown_) forget_commands(context);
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
    met_unknown_ |= command.after_unknown;
    for (const CommandPtr& earlier : command.after) add(earlier);
    if (command.after_all) add_first(*command.queue, command.position);
  }

 private:
  void drain() {
    while (!work_.empty()) {
      const CommandPtr command = std::move(work_.back());
      work_.pop_back();
      add_before(*command);
      unseal(*command, faults_);
      end(*command);
    }
  }

  std::vector<CommandPtr> work_;
  std::vector<Fault> faults_;
  bool met_unknown_ = false;
};

}  // namespace

std::mutex& mutex_of(uint32_t context) { return stripe_of(context).mutex; }

// The program may never wait for these writes, so this may be the only look at their sources.
void Queue::dropped(const Object& /*object*/, const char* /*function*/) {
  std::vector<Fault> faults;
  {
    const Lock lock(mutex_of(context));
    for (const auto& [position, command] : pending) {
      if (command->seal && command->source_box.fingerprint() != command->fingerprint) unseal(*command, faults);
    }
  }
  if (!faults.empty()) report(faults);
}

void Queue::evicted() {
  const Lock lock(mutex_of(context));
  forget(*this, 0);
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
  forget(queue, 0);
}

void enqueue(const CommandPtr& command, bool is_fence) {
  Queue& queue = *command->queue;
  const Lock lock(mutex_of(queue.context));
  command->position = queue.enqueued++;
  command->after_all |= queue.in_order;
  if (queue.fence) command->after.push_back(queue.fence);
  if (is_fence && !queue.in_order) queue.fence = command;
  if (command->runs_host_code) ++stripe_of(queue.context).host_commands;
  queue.pending.emplace_hint(queue.pending.end(), command->position, command);
  forget(queue, max_pending);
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

uint64_t enqueued_so_far(const Queue& queue) {
  const Lock lock(mutex_of(queue.context));
  return queue.enqueued;
}

void forget_commands(std::optional<uint32_t> context) {
  for (Stripe& stripe : context ? std::span(&stripe_of(*context), 1) : std::span<Stripe>(stripes)) {
    const Lock lock(stripe.mutex);
    for (const auto& weak : stripe.queues) {
      const auto queue = weak.lock();
      if (queue && queue->context == context.value_or(queue->context)) forget(*queue, 0);
    }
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
  const auto now = command.source_box.fingerprint();
  const auto broken = obligation::reuse_transfer_memory(now && now != command.fingerprint);
  if (!broken) return;
  faults.push_back(
      {.rule = *broken,
       .function = command.function,
       .message = fmt::format("the source of a non-blocking {} was changed before the program had synchronized with it",
                              command.function),
       .subject = {"host memory", command.source_box.start},
       .premise = pending_premise(),
       .related_label = "found changed",
       .related = here(),
       .at = command.site});
}

bool host_code_is_pending(uint32_t context) { return stripe_of(context).host_commands != 0; }

}  // namespace cllife::layer
