#include "campaign/campaign.hpp"

#include <fmt/format.h>

#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "campaign/triage.hpp"
#include "fuzz/generator.hpp"
#include "fuzz/states.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

using Clock = std::chrono::steady_clock;

/// A worker is replaced before what a driver leaks can grow larger. At twice this, it is not left to end its program.
constexpr size_t most_resident = size_t{1} << 30;

constexpr size_t most_program_bytes = 16384;

class Campaign {
 public:
  Campaign(const Target& target, const CampaignOptions& options, const CampaignWatcher& watcher,
           std::vector<KnownBug> known)
      : target_(target),
        options_(options),
        watcher_(watcher),
        folder_(options.out, target.driver, options.fresh, watcher.warn),
        earlier_(folder_.summary().totals),
        triage_(folder_,
                {std::move(known), [this](const std::string& name) { return statistics_->health.has_worked(name); }},
                watcher.found),
        trace_buffers_(std::max(options.jobs, 1U)) {}

  Summary run() {
    statistics_->budget = options_.programs;
    load_corpus();
    // This comes out of the time that minimizing may add.
    start_ = Clock::now();
    Minimizer minimizer(target_, [&] { return halted() || elapsed() >= options_.seconds / 2; });
    triage_.recheck(minimizer);
    last_moment_ = std::max(2 * options_.seconds - elapsed(), options_.seconds + 1);
    left_over_ = folder_.candidates();

    start_ = Clock::now();
    std::atomic<size_t> working = trace_buffers_.size() + 1;
    {
      std::vector<std::jthread> jobs;
      jobs.reserve(trace_buffers_.size());
      for (size_t job = 0; job < trace_buffers_.size(); ++job) {
        jobs.emplace_back([&, job] {
          guarded([&] { work(job); });
          --working;
        });
      }
      jobs.emplace_back([&] {
        guarded([&] { search_exits(); });
        --working;
      });
      guarded([&] { keep_watch(working); });
    }
    guarded([&] { folder_.remove_unfinished(); });
    const Summary summary = snapshot(true);
    guarded([&] { triage_.save_counts(); });
    guarded([&] { folder_.save(summary); });
    if (error_) std::rethrow_exception(error_);
    return summary;
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  bool halted() const { return failed_ || watcher_.interrupted(); }
  bool must_stop() const { return halted() || elapsed() >= options_.seconds || goal_reached_; }
  /// The budget is spent when its last program begins. That one is still judged, and its worker then leaves by itself.
  bool search_is_over() const { return must_stop() || statistics_->budget <= 0; }

  /// The first error, such as a full disk, ends the campaign.
  template <typename Work>
  void guarded(const Work& work) {
    try {
      work();
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  void load_corpus() {
    std::vector<State> states;
    for (const std::string& name : Folder::list(folder_.corpus())) {
      states.clear();
      if (fs::file_size(folder_.corpus() / name) > most_program_bytes) continue;
      if (const auto plan = admitted(read_file(folder_.corpus() / name), target_.driver.support))
        add_model_states(*plan, states);
      states.push_back(static_cast<State>(std::strtoul(name.c_str(), nullptr, 16) % state_count));
      statistics_->mark(states);
    }
  }

  void keep_watch(const std::atomic<size_t>& working) {
    double saved = 0;
    for (; working != 0; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      const double now = elapsed();
      if (!search_is_over()) searched_ = now;
      watcher_.progress({options_.seconds - now,
                         static_cast<double>(sum(&TraceBuffer::runs)) / std::max(searched_.load(), 0.1),
                         statistics_->states, triage_.size()});
      if (now >= next_sample_) sample();
      if (now >= saved + 10) {
        folder_.save(snapshot(false));
        saved = now;
      }
    }
    sample();
  }

  std::vector<const TraceBuffer*> all_trace_buffers() const {
    std::vector<const TraceBuffer*> all{&exit_runner_.trace_buffer()};
    for (const Shared<TraceBuffer>& one : trace_buffers_) all.push_back(&*one);
    return all;
  }

  uint64_t sum(std::atomic<uint64_t> TraceBuffer::* counter) const {
    uint64_t total = 0;
    for (const TraceBuffer* one : all_trace_buffers()) total += one->*counter;
    return total;
  }

  /// Samples are thinned out as they pile up, so their number stays bounded.
  void sample() {
    constexpr size_t most = 240;
    std::vector<Sample>& samples = earlier_.progress;
    samples.push_back({earlier_.seconds + searched_, earlier_.executions + sum(&TraceBuffer::runs), statistics_->states,
                       static_cast<uint32_t>(triage_.size())});
    if (samples.size() > most) std::erase_if(samples, [odd = false](const Sample&) mutable { return odd = !odd; });
    next_sample_ = elapsed() + std::max(0.5, samples.back().seconds / most);
  }

  /// Why this run does not vouch for the driver; empty if it does.
  std::string too_little(bool over) {
    if (std::string why = statistics_->health.complaint(); !why.empty()) return why;
    const uint64_t runs = sum(&TraceBuffer::runs);
    const uint64_t judged = statistics_->judged;
    const std::scoped_lock lock(mutex_);
    const std::string cause = last_cut_.empty() ? "" : "; " + last_cut_;
    if (judged == 0) return "no program ran to its end" + cause;
    if (2 * judged < runs) return fmt::format("only {} of {} programs were judged to their end{}", judged, runs, cause);
    const bool spent = statistics_->budget <= 0 || goal_reached_;
    if (!spent && searched_ < options_.seconds / 2 && (!over || halted()))
      return fmt::format("the search was stopped after {:.0f} of {:.0f} s", searched_.load(), options_.seconds);
    constexpr uint64_t few = 20;
    if (!spent && judged < few) return fmt::format("only {} programs were judged{}", judged, cause);
    if (const size_t open = over ? folder_.candidates().size() : 0; open != 0)
      return fmt::format("there was no time to settle {} of the failures; the next run with this folder will", open);
    return "";
  }

  Summary snapshot(bool over) {
    Summary summary{target_.driver, options_.seed, earlier_};
    Run run{{.executions = sum(&TraceBuffer::runs),
             .calls = sum(&TraceBuffer::calls),
             .restarts = restarts_,
             .notes = statistics_->notes,
             .inconclusive = statistics_->inconclusive + triage_.inconclusive(),
             .cross_checked = statistics_->cross_checked,
             .seconds = searched_,
             .searching = statistics_->build_budget.searching()},
            id_,
            target_.driver.title()};
    std::ranges::copy(statistics_->tested, run.tested.begin());
    for (const auto& [position, function] : all_functions() | std::views::enumerate) {
      uint64_t& count = run.functions[std::string(function.name)];
      for (const TraceBuffer* one : all_trace_buffers()) count += one->functions.at(static_cast<size_t>(position));
    }
    summary.totals.add(run);
    summary.totals.states = statistics_->states;
    triage_.describe(summary);
    summary.too_little = too_little(over);
    return summary;
  }

  void settle(const Candidate& candidate, Minimizer& minimizer) {
    if (!triage_.is_due(candidate)) return;
    const fs::path saved = save_candidate(folder_.pending(), candidate);
    if (triage_.settle(candidate, minimizer, earlier_.seconds + elapsed())) remove_candidate(saved);
    if (options_.until && triage_.has_rule(*options_.until)) goal_reached_ = true;
  }

  /// A program that ends its process needs a process of its own. These get a twentieth of the jobs' time.
  void search_exits() {
    Minimizer minimizer(target_, [&] { return halted() || goal_reached_ || elapsed() >= last_moment_; });
    Random random(~options_.seed);
    for (double due = 0; !search_is_over(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      const double start = elapsed();
      if (start < due || statistics_->judged == 0) continue;
      Filter filter(triage_.avoidance());
      filter.draw(random);
      Machine plan = generate_exiting(random, target_.driver.support, &filter);
      if (--statistics_->budget < 0) break;
      exit_runner_.restart(Birth::forked);
      Trace trace = exit_runner_.run(plan, Patience::quick(plan.program().compiles()));
      due = start + (elapsed() - start) * 20 / static_cast<double>(trace_buffers_.size());
      const bool complete = trace.ending == Ending::complete;
      try {
        auto seen = failure_in(plan, std::move(trace), Schedule::parallel);
        statistics_->judged += static_cast<uint64_t>(complete && !seen);
        if (seen) settle({{std::move(plan)}, std::move(seen), exit_runner_.diagnostics()}, minimizer);
      } catch (const InputError&) {
        ++statistics_->inconclusive;
      }
    }
    // Its worker ends with this thread.
    exit_runner_.restart();
  }

  void work(size_t job) {
    Minimizer minimizer(target_, [&] { return halted() || goal_reached_ || elapsed() >= last_moment_; });
    Random random(options_.seed * most_jobs + job);
    while (!search_is_over()) {
      const std::optional<Candidate> candidate = search(trace_buffers_[job], random);
      if (!candidate) continue;
      ++restarts_;
      settle(*candidate, minimizer);
    }
    // Like any minimizing that is left, this comes after the time of the search.
    for (size_t i = job; i < left_over_.size(); i += trace_buffers_.size()) {
      if (!fs::exists(left_over_[i])) continue;  // The search came upon it again.
      const Candidate candidate = load_candidate(left_over_[i], target_.driver);
      if (candidate.recent.empty() || !triage_.is_due(candidate) ||
          triage_.settle(candidate, minimizer, earlier_.seconds))
        remove_candidate(left_over_[i]);
    }
  }

  std::vector<std::string> command(Random& random) const {
    std::vector<std::string> words{part_path("cllife-fuzzer"),
                                   fmt::format("-seed={}", random.next() | 1),
                                   fmt::format("-max_len={}", most_program_bytes),
                                   "-len_control=0",
                                   "-use_cmp=0",
                                   "-entropic=0",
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
    // A sample of the corpus gets a worker going at once, where replaying it all would take seconds.
    constexpr size_t most_seeds = 200;
    std::vector<std::string> names = Folder::list(folder_.corpus());
    std::erase_if(names, [](const std::string& name) { return name.contains(','); });
    std::vector<std::string> seeds;
    while (seeds.size() < most_seeds && !names.empty() && !options_.blind) {
      std::swap(names[random.below(names.size())], names.back());
      seeds.push_back(std::move(names.back()));
      names.pop_back();
    }
    if (!seeds.empty()) words.push_back(fmt::format("-seed_inputs={}", fmt::join(seeds, ",")));
    return words;
  }

  /// Runs one worker until it has a candidate, or is due to be replaced.
  std::optional<Candidate> search(const Shared<TraceBuffer>& trace_buffer, Random& random) {
    trace_buffer->request.set(to_text(triage_.avoidance()));
    tolerate(*trace_buffer, triage_.reports());
    trace_buffer->recent_count = 0;
    trace_buffer->retire = false;
    trace_buffer->schedule = Schedule::parallel;
    Environment environment = with_heap(target_.environment, Heap::poisoned);
    environment["CLLIFE_SUPERVISED"] = fs::absolute(folder_.corpus());
    if (options_.blind) environment["CLLIFE_BLIND"] = "1";

    Process worker(command(random), environment, trace_buffer, statistics_.descriptor());
    const double born = elapsed();
    const auto latest = [&](size_t back) {
      return trace_buffer->recent[(trace_buffer->recent_count - 1 - back) % trace_buffer->recent.size()].get();
    };
    const auto patience = [&] {
      if (trace_buffer->recent_count == 0) return Patience::full(true);
      return Patience::quick(trace_buffer->phase != TraceBuffer::Phase::running ||
                             latest(0).find("program") != std::string_view::npos);
    };
    size_t looks = 0;
    const Process::Event event = worker.watch(patience, [&] {
      const size_t resident = ++looks % 64 == 0 ? worker.resident_bytes() : 0;
      if (elapsed() > born + options_.worker_seconds || resident > most_resident) trace_buffer->retire = true;
      return must_stop() || resident > 2 * most_resident;
    });
    if (event == Process::Event::stopped || (worker.exit_status() == 0 && event == Process::Event::ended &&
                                             trace_buffer->phase == TraceBuffer::Phase::idle))
      return std::nullopt;
    if (trace_buffer->recent_count == 0 && !worker.killed_from_outside()) {
      throw std::runtime_error(
          fmt::format("the fuzzer did not start on {}: {}", target_.driver.title(), worker.cause_of_death()));
    }

    Candidate candidate;
    for (size_t back = std::min<size_t>(trace_buffer->recent_count, trace_buffer->recent.size()); back-- > 0;) {
      if (auto plan = admitted(latest(back), target_.driver.support)) candidate.recent.push_back(std::move(*plan));
    }
    if (candidate.recent.empty()) return std::nullopt;
    Trace trace = blank_trace(candidate.recent.back(), target_.driver);
    trace.root_device = trace_buffer->root_device;
    record_ending(trace, *trace_buffer, event, worker);
    const std::string cut = trace.ending == Ending::cut ? trace.cause : "";
    if (!trace_buffer->report.get().empty()) candidate.diagnostics = worker.diagnostics();
    try {
      candidate.seen = failure_in(candidate.recent.back(), std::move(trace), trace_buffer->schedule);
      if (!candidate.seen && !cut.empty()) {
        ++statistics_->inconclusive;
        const std::scoped_lock lock(mutex_);
        if (std::exchange(last_cut_, cut) != cut && watcher_.warn) watcher_.warn(cut);
      }
      if (!candidate.seen) return std::nullopt;
    } catch (const InputError&) {
      // The driver has written over the log, or called back with another's user data. A fresh process will tell.
      candidate.recent.erase(candidate.recent.begin(), candidate.recent.end() - 1);
      ++statistics_->inconclusive;
    }
    return candidate;
  }

  const Target& target_;
  const CampaignOptions& options_;
  const CampaignWatcher& watcher_;
  Folder folder_;
  Totals earlier_;
  std::string id_ = fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
  Shared<SharedStatistics> statistics_;
  Triage triage_;
  std::deque<Shared<TraceBuffer>> trace_buffers_;
  Runner exit_runner_{target_};
  std::vector<fs::path> left_over_;
  Clock::time_point start_;
  std::atomic<double> searched_ = 0;
  double last_moment_ = 0;  ///< For minimizing.
  double next_sample_ = 0;
  std::atomic<uint64_t> restarts_ = 0;
  std::atomic<bool> goal_reached_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::string last_cut_;  ///< Why a worker last died through no fault of the driver's.
};

}  // namespace

Summary run_campaign(const Target& target, const CampaignOptions& options, const CampaignWatcher& watcher) {
  return Campaign(target, options, watcher, load_known_bugs(target.driver, !options.fresh, options.known)).run();
}

}  // namespace cllife
