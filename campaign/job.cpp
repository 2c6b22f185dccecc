#include "campaign/job.hpp"

#include <fmt/format.h>

#include "model/error.hpp"

namespace cllife {
namespace {

/// A worker is replaced before what a driver leaks can grow larger. At twice this, it is not left to end its program.
constexpr size_t most_resident = size_t{1} << 30;

std::vector<std::string> fuzzer_command(uint32_t seed) {
  std::vector<std::string> words{part_path("cllife-fuzzer"),
                                 fmt::format("-seed={}", seed),
                                 fmt::format("-max_len={}", most_program_bytes),
                                 "-len_control=0",
                                 "-use_cmp=0",
                                 "-entropic=1",
                                 "-mutate_depth=1",
                                 "-use_memmem=0",
                                 "-verbosity=0",
                                 "-timeout=0",
                                 "-rss_limit_mb=0",
                                 "-malloc_limit_mb=0",
                                 "-detect_leaks=0",
                                 "-exact_artifact_path=/dev/null"};
  for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "int", "term", "xfsz", "usr1", "usr2"})
    words.push_back(fmt::format("-handle_{}=0", signal));
  return words;
}

}  // namespace

Job::Job(const Target& target, const CampaignOptions& options, fs::path corpus,
         const Shared<SharedStatistics>& statistics, uint64_t seed)
    : target_(target), options_(options), corpus_(std::move(corpus)), statistics_(statistics), random_(seed) {}

/// A sample of the corpus gets a worker going at once. The shorter workers live, the less of it they replay.
std::string Job::seed_files() {
  const size_t wanted = options_.blind ? 0 : std::clamp<uint64_t>(last_runs_ / 16, 4, 200);
  if (unsampled_.size() < wanted) unsampled_ = Folder::list(corpus_);
  std::string names;
  for (size_t left = std::min(wanted, unsampled_.size()); left > 0; --left) {
    std::swap(unsampled_[random_.below(unsampled_.size())], unsampled_.back());
    names += unsampled_.back() + '\0';
    unsampled_.pop_back();
  }
  return names;
}

void Job::start() {
  trace_buffer_->seed_files.set(seed_files());
  trace_buffer_->seed = random_.next();
  trace_buffer_->recent_count = 0;
  trace_buffer_->retire = false;
  born_ = std::chrono::steady_clock::now();
  trace_buffer_->schedule = Schedule::parallel;
  if (worker_ && worker_->renew()) return;
  Environment environment = with_heap(target_.environment, Heap::poisoned);
  environment["CLLIFE_SUPERVISED"] = fs::absolute(corpus_);
  if (options_.blind) environment["CLLIFE_BLIND"] = "1";
  worker_.reset();
  worker_.emplace(fuzzer_command(random_.next() | 1), environment, trace_buffer_, statistics_.descriptor());
}

std::string_view Job::recent(size_t back) const {
  return trace_buffer_->recent[(trace_buffer_->recent_count - 1 - back) % trace_buffer_->recent.size()].get();
}

Job::Outcome Job::search(const Avoidance& avoidance, const std::vector<std::string>& reports,
                         const std::function<bool()>& stop) {
  trace_buffer_->request.set(to_text(avoidance));
  tolerate(*trace_buffer_, reports);
  trace_buffer_->seconds_in_programs = 0;
  if (std::exchange(goes_on_, false)) {
    worker_->ask();
  } else {
    start();
  }
  const auto old_age = born_ + std::chrono::duration<double>(options_.worker_seconds);
  const auto patience = [&] {
    if (trace_buffer_->recent_count == 0) return Patience::full(true);
    return Patience::quick(trace_buffer_->phase != TraceBuffer::Phase::running || recent(0).contains("program"));
  };
  size_t looks = 0;
  const Process::Event event = worker_->watch(patience, [&] {
    const size_t resident = ++looks % 64 == 0 ? worker_->resident_bytes() : 0;
    if (std::chrono::steady_clock::now() > old_age || resident > most_resident) trace_buffer_->retire = true;
    return stop() || resident > 2 * most_resident;
  });
  last_runs_ = trace_buffer_->recent_count;
  if (event == Process::Event::stopped || (worker_->exit_status() == 0 && event == Process::Event::ended &&
                                           trace_buffer_->phase == TraceBuffer::Phase::idle))
    return {};
  if (trace_buffer_->recent_count == 0 && !worker_->killed_from_outside()) {
    throw std::runtime_error(
        fmt::format("the fuzzer did not start on {}: {}", target_.driver.title(), worker_->cause_of_death()));
  }
  return outcome_of(event);
}

Job::Outcome Job::outcome_of(Process::Event event) {
  Candidate candidate;
  for (size_t back = std::min<size_t>(trace_buffer_->recent_count, trace_buffer_->recent.size()); back-- > 0;) {
    if (auto plan = admitted(recent(back), target_.driver.support)) candidate.recent.push_back(std::move(*plan));
  }
  if (candidate.recent.empty()) return {};
  Trace trace = blank_trace(candidate.recent.back(), target_.driver);
  trace.root_device = trace_buffer_->root_device;
  record_ending(trace, *trace_buffer_, event, *worker_);
  goes_on_ = trace.ending == Ending::complete && !trace_buffer_->retire;
  const std::string cut = trace.ending == Ending::cut ? trace.cause : "";
  if (!trace_buffer_->report.get().empty()) candidate.diagnostics = worker_->diagnostics();
  try {
    candidate.seen = failure_in(candidate.recent.back(), std::move(trace));
    if (!candidate.seen) return {.cut = cut};
  } catch (const InputError&) {
    // The driver has written over the log, or called back with another's user data. A fresh process will tell.
    candidate.recent.erase(candidate.recent.begin(), candidate.recent.end() - 1);
    ++statistics_->inconclusive;
    goes_on_ = false;
  }
  return {.candidate = std::move(candidate), .restarts = !goes_on_};
}

}  // namespace cllife
