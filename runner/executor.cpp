// Threads, callbacks and data checks. The OpenCL calls themselves are in perform.cpp.

#include "runner/executor.hpp"

#include <fmt/format.h>

#include <thread>

#include "model/payload.hpp"
#include "runner/cached_objects.hpp"
#include "runner/hooks.h"
#include "runner/race_detector.hpp"
#include "runner/supervised.hpp"

namespace cllife {
namespace {

constexpr unsigned id_bits = 20;

// A callback has only its token to go by. `visitors` counts those that may be using `current`.
std::atomic<uint64_t> open_generation = 0;
std::atomic<uint32_t> visitors = 0;
Executor* current = nullptr;
uint64_t generations = 0;

/// The number of this thread in the run that it last took part in.
thread_local struct {
  uint64_t generation = 0;
  uint32_t number = 0;
} this_thread;

/// Even for no time, other threads get their turn.
void pause_for(std::chrono::microseconds time) {
  if (time == time.zero()) std::this_thread::yield();
  std::this_thread::sleep_for(time);
}

}  // namespace

Executor::Executor(WorkerContext& worker_context, const Machine& plan, Purpose purpose)
    : worker_context_(worker_context),
      trace_buffer_(worker_context.trace_buffer()),
      plan_(plan),
      program_(plan.program()),
      counted_(purpose == Purpose::test || purpose == Purpose::search),
      slots_(program_.ops.size()),
      generation_(++generations),
      hold_(payload::slow_microseconds) {
  const bool parallel = worker_context.schedule() == Schedule::parallel;
  const bool search = purpose == Purpose::search;
  if (!counted_) hold_ = hold_.zero();
  if (search && generation_ % (parallel ? 16 : 64) != 0) hold_ = parallel ? hold_ / 6 : hold_.zero();
  for (Id id : program_.ids()) {
    const Op& op = program_[id];
    for (Id block = id; block != Id::none; block = program_[block].block) slots_[block].end = id_at(index(id) + 1);
    prepare_host_memory(id);
    // A program that exits also tries a driver that has no other context.
    if (op.form().creates == Kind::program && !program_.has(Call::exit)) worker_context.warm_context();
    for (Id device : op.form().call == Call::program_binary ? program_.devices(op.args[0]) : IdList())
      binaries_.at(program_.root_index(device)) = worker_context.binary(program_.root_index(device));
  }
  if (search || purpose == Purpose::warm_repeat) choose_cached_objects();
}

void Executor::prepare_host_memory(Id id) {
  const Op& op = program_[id];
  const size_t size = op.host_size();
  if (size == 0) return;
  // What an object borrows is aligned, however small it is.
  slots_[id].host =
      worker_context_.host_memory(op.form().creates == Kind::none ? size : std::max(size, payload::alignment));
  std::fill_n(slots_[id].host, size / sizeof(uint32_t),
              op.form().is(Effect::to_host) ? payload::poison : payload::value_of(id));
}

void Executor::choose_cached_objects() {
  const auto [context, program] = cached_objects(plan_);
  if (context == Id::none || worker_context_.warm_context() == nullptr) return;
  slots_[context].stands_in = true;
  if (program != Id::none && worker_context_.warm_program() != nullptr) slots_[program].stands_in = true;
}

void* Executor::token(Id id) const { return reinterpret_cast<void*>(generation_ << id_bits | index(id)); }

void Executor::run() {
  this_thread = {generation_, 0};
  current = this;
  trace_buffer_.phase = TraceBuffer::Phase::running;
  ++(counted_ ? trace_buffer_.runs : trace_buffer_.repeats);
  if (!program_.ops.empty()) raise_early_reports();
  open_generation = generation_;
  const Schedule schedule = worker_context_.schedule();
  if (schedule.sort == Schedule::seeded) schedule_start(schedule.seed, schedule.one_in);
  run_block(Id::none);
  if (schedule.sort == Schedule::seeded) schedule_settle();
  open_generation = 0;
  for (uint32_t inside = visitors; inside != 0; inside = visitors) visitors.wait(inside);
  current = nullptr;

  if (trace_buffer_.abandoned_at == 0) {
    check_at_end();
  } else {
    worker_context_.forget_warm_objects();
  }
  if (counted_) trace_buffer_.calls += calls_;
}

void Executor::run_exit_blocks() {
  if (current == nullptr) return;
  for (Id id : current->program_.ids()) {
    if (current->program_[id].call == Call::at_exit) current->run_block(id);
  }
}

void Executor::run_block(Id block) {
  const Id end = block == Id::none ? program_.ops.next_id() : slots_[block].end;
  for (Id id = block == Id::none ? Id{0} : id_at(index(block) + 1); id < end && trace_buffer_.abandoned_at == 0;) {
    if (program_[id].call == Call::thread) {
      id = run_threads(id);
    } else {
      run_statement(id);
      id = slots_[id].end;
    }
  }
}

/// Runs a row of `thread` blocks together, and gives the statement after them.
Id Executor::run_threads(Id first) {
  IdList blocks;
  Id next = first;
  for (; next < program_.ops.next_id() && program_[next].call == Call::thread &&
         program_[next].block == program_[first].block;
       next = slots_[next].end) {
    blocks.push_back(next);
  }
  worker_context_.thread_pool().race(blocks.size(), worker_context_.schedule(), [&](size_t position) {
    log({.tag = Tag::call, .op = blocks[position]});
    run_block(blocks[position]);
    log({.tag = Tag::ret, .op = blocks[position]});
  });
  return next;
}

void Executor::run_statement(Id id) {
  const Op& op = program_[id];
  // Only in a probe, which goes on after a failure.
  bool missing = false;
  op.each_named([&](Id named) { missing |= program_.kind(named) != Kind::none && slots_[named].handle == nullptr; });
  if (missing) return;
  if (const std::string_view why = unsupported(id); !why.empty()) return abandon(why);

  if (op.is(Effect::unmaps) && slots_[op.args[1]].mapped != nullptr) {
    const Id map = op.args[1];
    if (plan_.predicts_data()) check(Check::contents, map, slots_[map].mapped, plan_[map].expected);
    if (program_[map].maps_for_writing())
      std::fill_n(slots_[map].mapped, program_[map][Number::size] / sizeof(uint32_t), payload::value_of(id));
  }
  log({.tag = Tag::call, .op = id});
  const Result result = op.is(Effect::host) ? host_action(id) : perform(id);
  if (op.kind() != Kind::none && result.code == CL_SUCCESS) slots_[id].handle = reinterpret_cast<void*>(result.value);
  log({.tag = Tag::ret, .op = id, .code = result.code, .value = result.value});

  if (!may_go_on(id, result))
    return abandon(
        fmt::format("{} gave {}", program_.function(id), result.code == 0 ? "no error" : error_name(result.code)));
  if (result.code != CL_SUCCESS) {
    Delivery pending = Delivery::pending;
    slots_[id].callback.compare_exchange_strong(pending, Delivery::never);
    return;
  }
  if (op.blocks()) check_reads(id);
  if (op.is(Effect::maps)) check_map_pointer(id);
}

void Executor::check_map_pointer(Id map) {
  const Op& op = program_[map];
  const Id storage = program_.storage(op.args[1]);
  if (!program_[storage].has(Option::use_host_ptr)) return;
  const auto offset =
      reinterpret_cast<uintptr_t>(slots_[map].mapped) - reinterpret_cast<uintptr_t>(slots_[storage].host);
  log({.tag = Tag::data,
       .check = Check::map_pointer,
       .op = map,
       .code = static_cast<int32_t>(program_.start(op.args[1]) + op[Number::offset]),
       .value = std::min<uintptr_t>(offset, UINT32_MAX)});
}

/// Whether the rest of the program is still legal. It was admitted on the premise that its calls succeed.
bool Executor::may_go_on(Id id, Result result) const {
  const Op& op = program_[id];
  // If it is another queue, the program does not own the reference that it goes on to release.
  if (op.call == Call::default_queue_again && reinterpret_cast<void*>(result.value) != slots_[op.args[1]].handle)
    return false;
  // A wait that fails for another reason may not have waited.
  const bool waited = op.call != Call::wait || result.code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (result.code != CL_SUCCESS) return plan_.may_fail(id) && (waited || program_.probe);
  return program_.probe || (!op.refused() && (op.kind() == Kind::none || result.value != 0));
}

Executor::Result Executor::host_action(Id id) {
  const Op& op = program_[id];
  switch (op.call) {
    case Call::device:
      return {CL_SUCCESS, reinterpret_cast<uint64_t>(worker_context_.platform().devices.at(op[Number::index]))};
    case Call::await: {
      auto& state = slots_[op.args[0]].callback;
      for (Delivery seen = state; seen < Delivery::over; seen = state) state.wait(seen);
      race_detector::acquire(&state);
      return {};
    }
    case Call::poll:
      for (unsigned polls = 0;; ++polls) {
        cl_int status = CL_QUEUED;
        const cl_int code = call(Call::status, Kind::event, [&](void* /*function*/) {
          return clGetEventInfo(static_cast<cl_event>(slots_[op.args[0]].handle.load()),
                                CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
        });
        if (code != CL_SUCCESS || status <= CL_COMPLETE || trace_buffer_.abandoned_at != 0)
          return {code, static_cast<uint64_t>(int64_t{status})};
        pause_for(std::chrono::microseconds(polls < 8 ? 0 : polls < 28 ? 5 : 1000));
      }
    case Call::free_host:
      if (slots_[op.args[0]].host != nullptr)
        std::fill_n(slots_[op.args[0]].host, program_[op.args[0]].host_size() / sizeof(uint32_t), payload::poison);
      slots_[id].callback = Delivery::over;
      return {};
    case Call::exit:
      trace_buffer_.phase = TraceBuffer::Phase::exiting;
      log({.tag = Tag::ret, .op = id});
      trace_buffer_.calls += calls_;
      // What a driver calls back while it is unloaded is an open question, which only a probe asks.
      if (!program_.probe) open_generation = 0;
      std::exit(0);
    default: return {CL_SUCCESS, reinterpret_cast<uint64_t>(slots_[id].host)};  // Host memory may serve as SVM.
  }
}

void Executor::abandon(std::string_view why) {
  trace_buffer_.abandon(why);
  for (Slot& slot : slots_) {
    slot.callback = Delivery::never;
    slot.callback.notify_all();
  }
}

void Executor::log(Record record) {
  if (this_thread.generation != generation_) this_thread = {generation_, ++threads_};
  record.thread = this_thread.number;
  trace_buffer_.log(record);
}

void Executor::check(Check what, Id subject, const uint32_t* memory, std::span<const uint32_t> expected) {
  std::optional<Record> record;
  for (uint64_t cell = 0; cell < expected.size(); ++cell, memory += payload::words) {
    if (expected[cell] == payload::unknown) continue;
    const uint32_t* odd =
        std::find_if(memory, memory + payload::words, [&](uint32_t word) { return word != expected[cell]; });
    const bool differs = odd != memory + payload::words;
    record = {.tag = Tag::data,
              .check = what,
              .op = subject,
              .code = static_cast<int32_t>(expected[cell]),
              .value = differs ? cell << 32 | *odd : expected[cell]};
    if (differs) break;
  }
  if (record) log(*record);
}

void Executor::check_poison(Check what, Id subject) {
  const absl::InlinedVector<uint32_t, 64> poison(program_[subject].host_size() / payload::cell, payload::poison);
  check(what, subject, slots_[subject].host, poison);
}

void Executor::check_reads(Id after) {
  if (!plan_.predicts_data() || program_.probe) return;
  for (Id read : plan_[after].checks) check(Check::contents, read, slots_[read].host, plan_[read].expected);
}

void Executor::check_at_end() {
  for (Id id : program_.ids()) {
    const Op& op = program_[id];
    if (op.is(Effect::to_host) && plan_[id].doomed && !program_.probe) check_poison(Check::untouched, id);
    if (op.call == Call::free_host && slots_[id].callback == Delivery::over) check_poison(Check::freed, op.args[0]);
  }
}

void Executor::called_back(void* token, Intent intent, cl_int status, const void* handle, uint32_t* memory) {
  const auto number = reinterpret_cast<uint64_t>(token);
  const Id id = id_at(number & ((1U << id_bits) - 1));
  ++visitors;
  if (number >> id_bits == open_generation && open_generation != 0 && id < current->slots_.next_id())
    current->callback(id, intent, status, handle, memory);
  if (--visitors == 0) visitors.notify_all();
}

void Executor::callback(Id id, Intent intent, cl_int status, const void* handle, uint32_t* memory) {
  const Op& op = program_[id];
  log({.tag = Tag::callback, .intent = intent, .op = id, .code = status, .value = reinterpret_cast<uint64_t>(handle)});
  auto& state = slots_[id].callback;
  Delivery pending = Delivery::pending;
  const bool first = intent == op.intent() && state.compare_exchange_strong(pending, Delivery::running);
  if (first) {
    if (op.call == Call::on_complete && status == CL_COMPLETE) check_reads(id);
    if (op.call == Call::native && op.has(Option::slow)) pause_for(hold_);
    if (memory != nullptr) std::for_each_n(memory, payload::words, [](uint32_t& word) { ++word; });
    for (size_t i = 1; op.is(Effect::command) && i < op.operands().size() && op.role(i) == Role::release; ++i) {
      call(intent == Intent::svm_free ? Call::svm_free : Call::svm_free_arm, Kind::context, [&](void* function) {
        reinterpret_cast<decltype(&clSVMFree)>(function)(
            static_cast<cl_context>(slots_[plan_[id].context].handle.load()), slots_[op.args[i]].handle);
      });
    }
    run_block(id);
  }
  log({.tag = Tag::callback_end, .intent = intent, .op = id});
  if (first) {
    race_detector::release(&state);
    state = Delivery::over;
    state.notify_all();
  }
}

}  // namespace cllife
