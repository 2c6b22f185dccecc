// The libFuzzer target. An input is the text of a legal program, so a corpus entry or a crash file is a .life file.
// Under `cllife fuzz` it hands each failure to its supervisor; alone, it prints the finding and aborts.

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <malloc.h>

#include <fstream>
#include <set>

#include "fuzz/input_selection.hpp"
#include "known/known_bugs.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"
#include "report/terminal.hpp"
#include "runner/confinement.hpp"
#include "runner/edges.hpp"
#include "runner/executor.hpp"
#include "runner/fork_server.hpp"
#include "runner/hooks.h"
#include "runner/leaks.hpp"
#include "runner/runner.hpp"
#include "runner/supervised.hpp"

namespace {

using namespace cllife;
using Clock = std::chrono::steady_clock;

__attribute__((used, section("__libfuzzer_extra_counters"))) std::array<uint8_t, state_count + place_count> counters;
static_assert(sizeof schedule_visits == place_count);

class Fuzzer {
 public:
  Fuzzer()
      : supervised_(std::getenv("CLLIFE_SUPERVISED") != nullptr),
        blind_(std::getenv("CLLIFE_BLIND") != nullptr),
        trace_buffer_(supervised_ ? Shared<TraceBuffer>(Descriptor(trace_buffer_descriptor)) : Shared<TraceBuffer>()),
        statistics_(supervised_ ? Shared<SharedStatistics>(Descriptor(extra_descriptor)) : Shared<SharedStatistics>()) {
    Avoidance avoidance;
    if (supervised_) {
      serve_supervisor(*trace_buffer_);
      be_fork_server(*trace_buffer_, [&] { avoidance = parse_avoidance(trace_buffer_->request.get(), avoidance); });
    }
    worker_context_.emplace(*trace_buffer_);
    trace_.driver = worker_context_->platform().driver;
    trace_.root_device = trace_buffer_->root_device;
    support_ = trace_.driver.support;
    if (const char* known = std::getenv("CLLIFE_KNOWN"); known != nullptr && !supervised_)
      avoidance = avoidance_of(load_known_bugs(trace_.driver, false, {known}));
    selection_.emplace(support_, std::move(avoidance), *statistics_);
    seed_files_ = absl::StrSplit(std::string(trace_buffer_->seed_files.get()), '\0', absl::SkipEmpty());
    last_ = Clock::now();
    schedule_policy_.emplace(last_, only_sort());
    edges_.emplace();
    for (size_t edge = 0; supervised_ && edge < edges_->size(); ++edge) locate(edge);
  }

  size_t offspring(std::string_view parent, std::string_view other, uint8_t* out, size_t room, unsigned seed) {
    // The workers of a fork server all get the same seeds from libFuzzer.
    Random random(uint64_t{trace_buffer_->seed} << 32 | seed);
    plan_ = schedule_policy_->next(schedule_policy_->at(last_), random, [&] {
      if (load_seed_file(room)) return std::move(plan_);
      return blind_ ? selection_->fresh(random) : selection_->next(random, {parent, other});
    });
    text_ = to_text(plan_.written());
    if (text_.size() > room) {
      plan_ = Machine(support_);
      text_ = "\n";
    }
    return text_.copy(reinterpret_cast<char*>(out), room);
  }

  /// False for an input that is not to be bred from: one that fails, or is no legal program for this driver.
  bool test(std::string_view input) {
    counters[0] = 1;
    if (input != text_ && !load(input)) return false;
    if (plan_.program().ops.empty()) return true;
    // A file with no schedule may be a crash file of an earlier release, from either plain one.
    if (plan_.schedule() == Schedule::any && !supervised_) run(input, Schedule::host_first);
    return run(input, schedule_of_repeat(plan_.schedule(), 0));
  }

 private:
  static Schedule::Sort only_sort() {
    const std::string word = variable("CLLIFE_SCHEDULE", "any");
    return word == "seeded" ? Schedule::seeded : parse_schedule(word, 0).sort;
  }

  /// False once none is left.
  bool load_seed_file(size_t room) {
    while (!seed_files_.empty()) {
      std::ifstream file(seed_files_.back());
      seed_files_.pop_back();
      std::string text(room, '\0');
      text.resize(static_cast<size_t>(file.read(text.data(), std::ssize(text)).gcount()));
      if (file.eof() && load(text)) return true;
    }
    return false;
  }

  /// False if the driver has failed.
  bool run(std::string_view input, Schedule schedule) {
    trace_buffer_->phase = TraceBuffer::Phase::idle;
    if (supervised_ && --statistics_->budget < 0) _exit(0);
    trace_buffer_->clear_trace();
    trace_buffer_->recent[trace_buffer_->recent_count % trace_buffer_->recent.size()].set(input);
    ++trace_buffer_->recent_count;
    trace_buffer_->schedule = schedule;
    worker_context_->impose(schedule, [&] { return free_processor(); });
    const bool checks_heap = supervised_ && releases_everything(plan_) &&
                             statistics_->leak_budget.affords(statistics_->build_budget.searching());
    const bool heap_grew = execute(checks_heap);
    trace_buffer_->phase = TraceBuffer::Phase::idle;

    trace_.ops = plan_.program().ops;
    trace_buffer_->read(trace_, Ending::complete);
    const bool sampled = trace_buffer_->runs % 1024 == 0;
    const Judgement judgement = judge(trace_, sampled ? Rigour::cross_check : Rigour::quick);
    statistics_->cross_checked += static_cast<uint64_t>(sampled);
    statistics_->tally(trace_, judgement);
    const bool fails = judgement.accusation() != nullptr;
    if (!fails) learn(input);
    const Clock::time_point now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    trace_buffer_->seconds_in_programs += statistics_->build_budget.charge(plan_, seconds, warms_up());
    if (fails) {
      accuse();
      return false;
    }
    if (heap_grew && trace_.ending == Ending::complete &&
        statistics_->leak_budget.affords(statistics_->build_budget.searching(), seconds))
      look_for_leak();
    if (trace_buffer_->retire) _exit(0);
    // An abandoned run leaks its objects.
    constexpr int most_abandoned = 500;
    if (supervised_ && trace_.ending == Ending::abandoned && ++abandoned_ == most_abandoned) _exit(0);
    return true;
  }

  /// Runs the plan, and takes in the driver's signal. If it `checks_heap`, it tells whether that has grown.
  bool execute(bool checks_heap) {
    edges_->clear();
    std::ranges::fill(schedule_visits, 0);
    bool grew = false;
    {
      const HeapWatch watch;
      Executor(*worker_context_, plan_, Purpose::search).run();
      grew = checks_heap && watch.growth() > 0;
    }
    if (checks_heap) ++statistics_->tested[static_cast<size_t>(Rule::driver_frees_memory)];
    signal_.clear();
    add_nonzero(schedule_visits, 0, signal_);
    const size_t places = signal_.size();
    edges_->add_passed(signal_);
    for (Signal& edge : signal_ | std::views::drop(places)) {
      locate(edge);
      edge = place_count + edge % edge_count;
    }
    // Each feature that is new to libFuzzer costs it a pass over its corpus, and a campaign's workers are often new. So
    // they show it only what is rare in the whole campaign, and no counts.
    if (supervised_) edges_->clear();
    for (Signal signal : std::span(signal_).first(blind_ ? 0 : supervised_ ? signal_.size() : places)) {
      if (!supervised_ || statistics_->driver_signal.is_rare(signal)) counters[state_count + signal % place_count] = 1;
    }
    return grew;
  }

  /// A worker makes its cached objects when they are first needed, and a driver may compile a kernel at its first
  /// launch.
  bool warms_up() {
    const size_t before = warm_.size();
    const Program& program = plan_.program();
    for (const Op& op : program.ops) {
      if (op.kind() == Kind::context || op.kind() == Kind::program) warm_.emplace(op.kind(), 0);
      if (op.is(Effect::runs_kernel))
        warm_.emplace(
            Kind::kernel,
            ((program[program.original(op.args[1])].options & kernel_options) | (op.options & Option::groups)).bits());
    }
    return warm_.size() != before;
  }

  void locate(size_t edge) const {
    EdgeTable& table = statistics_->edge_table;
    if (edge >= edge_count || table.has(edge)) return;
    if (const void* code = edges_->address(edge)) table.set(edge, code);
  }

  void look_for_leak() {
    if (contains_any(plan_.program(), selection_->avoidance().leaks)) return;
    const clock_t start = clock();
    check_for_leak(*worker_context_, plan_, LeakCheck::search);
    trace_buffer_->phase = TraceBuffer::Phase::idle;
    statistics_->leak_budget.charge(static_cast<double>(clock() - start) / CLOCKS_PER_SEC, trace_buffer_->leaked != 0);
    const Clock::time_point now = Clock::now();
    trace_buffer_->seconds_in_programs += std::chrono::duration<double>(now - std::exchange(last_, now)).count();
    if (trace_buffer_->leaked != 0) accuse();
  }

  static std::optional<Program> read(std::string_view text) {
    try {
      return parse_program(text);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  int free_processor() const {
    const cpu_set_t allowed = allowed_processors();
    return SchedulePolicy::claim(statistics_->claims, last_, sched_getcpu(),
                                 [&](int one) { return CPU_ISSET(one, &allowed); });
  }

  bool load(std::string_view input) {
    const std::optional<Program> program = read(input);
    Machine plan(support_);
    if (!program || program->probe || first_rejection(*program, plan) ||
        contains_any(plan.program(), selection_->avoidance().shapes))
      return false;
    // A file that is named on the command line is always run.
    const auto is_forbidden = [&](const Op& op) { return selection_->avoidance().focus.forbids(plan.program(), op); };
    if (supervised_ &&
        (!statistics_->build_budget.affords(plan) || std::ranges::any_of(plan.program().ops, is_forbidden)))
      return false;
    plan_ = std::move(plan);
    text_ = input;
    return true;
  }

  /// A supervisor reads the failure, and then either ends this process or has it go on, with more to avoid.
  void accuse() {
    if (!supervised_) {
      for (const Finding& finding : judge(trace_).findings)
        fmt::print(stderr, "{}", to_terminal(finding, trace_.driver));
      std::abort();
    }
    if (!reply_and_wait()) _exit(0);
    selection_->avoid(parse_avoidance(trace_buffer_->request.get(), selection_->avoidance()));
    last_ = Clock::now();
  }

  /// libFuzzer's corpus ends with this process, so a program that reaches anything new to the campaign is saved here,
  /// in the working folder. It is named for that, which bounds the corpus.
  void learn(std::string_view input) {
    states_.clear();
    add_model_states(plan_, states_);
    add_observed_states(trace_, states_);
    for (State state : blind_ ? std::vector<State>() : states_) counters[state] = 1;
    const auto name = statistics_->learn(states_, signal_, input);
    if (!name || !supervised_ || blind_) return;
    try {
      write_file(*name, input);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the supervisor reports a full disk.
    }
  }

  bool supervised_;
  bool blind_;
  Shared<TraceBuffer> trace_buffer_;
  Shared<SharedStatistics> statistics_;
  std::optional<WorkerContext> worker_context_;
  Support support_;
  std::optional<InputSelection> selection_;
  std::optional<SchedulePolicy> schedule_policy_;
  std::optional<Edges> edges_;
  Clock::time_point last_;   ///< When the last program ended.
  std::string text_ = "\n";  ///< Of `plan_`, which spares parsing what the mutator has just made.
  Machine plan_;
  Trace trace_;
  std::vector<State> states_;
  std::vector<Signal> signal_;
  int abandoned_ = 0;
  std::set<std::pair<Kind, uint64_t>> warm_;
  std::vector<std::string> seed_files_;
};

[[noreturn]] void give_up(const std::exception& error) {
  fmt::print(stderr, "cllife-fuzzer: {}\n", error.what());
  _exit(2);
}

/// Never destroyed: a driver may call back at any time.
Fuzzer& the_fuzzer() try {
  static Fuzzer& fuzzer = *new Fuzzer;
  return fuzzer;
} catch (const std::exception& error) {
  give_up(error);
}

std::string_view view(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  try {
    const char* corpus = std::getenv("CLLIFE_SUPERVISED");
    if (corpus != nullptr) fs::current_path(corpus);
    // Where OSS-Fuzz runs a target, no driver is installed and no variable can be set.
    const fs::path bundled = fs::canonical("/proc/self/exe").parent_path() / "vendors";
    if (fs::is_directory(bundled) && !fs::is_empty(bundled) && std::getenv("OCL_ICD_VENDORS") == nullptr) {
      for (const char* name : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"})
        setenv(name, fs::directory_iterator(bundled)->path().c_str(), 1);
    }
    // Otherwise large blocks and the top of the heap are given back, and faulted in again for the next program.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    // The heap that the driver uses overwrites every block twice, and is better left to the driver. Only this thread
    // makes plans and judges traces.
    constexpr std::pmr::pool_options large_blocks_too{.largest_required_pool_block = 1 << 17};
    std::pmr::set_default_resource(new std::pmr::unsynchronized_pool_resource(large_blocks_too));
    // A fork server starts at the first input, so that its workers inherit libFuzzer's tables, which take long to fill.
    if (corpus == nullptr) the_fuzzer();
  } catch (const std::exception& error) {
    give_up(error);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  return the_fuzzer().test(view(data, size)) ? 0 : -1;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return the_fuzzer().offspring(view(data, size), "", data, room, seed);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second,
                                            size_t second_size, uint8_t* out, size_t room, unsigned seed) {
  return the_fuzzer().offspring(view(first, first_size), view(second, second_size), out, room, seed);
}
