#include "campaign/campaign.hpp"

#include <fmt/format.h>

#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "campaign/backlog.hpp"
#include "campaign/job.hpp"
#include "campaign/throttling.hpp"
#include "campaign/triage.hpp"
#include "fuzz/generator.hpp"
#include "fuzz/states.hpp"
#include "minimize/signature.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

using Clock = std::chrono::steady_clock;

/// One program in so many may have the shapes that are avoided.
constexpr uint32_t shape_odds = 16384;

/// Candidates in the backlog, which bounds its memory.
constexpr size_t most_waiting = 500;

/// Those of the call in which a failure showed, if there is one.
std::vector<Feature> culprit_features(const Candidate& candidate) {
  const Id culprit = candidate.seen ? candidate.seen->finding.culprit : Id::none;
  if (culprit == Id::none) return {};
  const Program& program = candidate.seen->plan.program();
  return {std::from_range, features(program, culprit, program[culprit])};
}

/// Failures that may have a trigger in common. A driver that misses a check in one function often does in the next.
std::string family_of(const Candidate& candidate) {
  const auto& seen = candidate.seen;
  return seen ? seen->finding.symptom + crash_signature(seen->finding, seen->trace) : "";
}

Focus focus_of(const Target& target, const CampaignOptions& options) {
  Focus focus = Focus::of(options.only, options.without, target.driver.support);
  focus.races = std::ranges::contains(target.sanitizers, "ThreadSanitizer");
  return focus;
}

class Campaign {
 public:
  Campaign(const Target& target, const CampaignOptions& options, const CampaignWatcher& watcher,
           std::vector<KnownBug> known)
      : target_(target),
        options_(options),
        watcher_(watcher),
        focus_(focus_of(target, options)),
        folder_(options.out, target.driver, options.fresh, watcher.warn),
        earlier_(folder_.summary().totals),
        triage_(folder_,
                {std::move(known), target.driver.support,
                 [this](const std::string& name) { return statistics_->health.has_worked(name); }},
                watcher.found),
        throttling_(target.driver.support, focus_, options.jobs) {
    for (size_t job = 0; job < std::max(options.jobs, 1U); ++job)
      jobs_.emplace_back(target, options, folder_.corpus(), statistics_, options.seed * most_jobs + job);
  }

  Summary run() {
    statistics_->budget = options_.programs;
    load_corpus();
    // This comes out of the time that minimizing may add.
    start_ = Clock::now();
    Minimizer minimizer(target_, [&] { return halted() || elapsed() >= options_.seconds / 2; });
    triage_.recheck(minimizer, Minimizer::Seconds(options_.seconds / 30));
    last_moment_ = std::max(2 * options_.seconds - elapsed(), options_.seconds + 1);
    for (const fs::path& file : folder_.candidates()) {
      Candidate candidate = load_candidate(file, target_.driver);
      if (candidate.recent.empty()) remove_candidate(file);
      if (!candidate.recent.empty()) backlog_.push({std::move(candidate), file, earlier_.seconds});
    }

    start_ = Clock::now();
    {
      std::atomic<size_t> working = 0;
      std::vector<std::jthread> threads;
      const auto start = [&](const auto& work) {
        ++working;
        threads.emplace_back([this, work, &working] {
          guarded(work);
          --working;
        });
      };
      searching_ = jobs_.size() + 1;
      for (Job& job : jobs_) start([&] { search(job); });
      start([&] { search_exits(); });
      for (size_t left = settlers(); left > 0; --left) start([&] { work_off_backlog(); });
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
    for (const std::string& name : Folder::list(folder_.corpus())) {
      if (fs::file_size(folder_.corpus() / name) > most_program_bytes) continue;
      const std::string text = read_file(folder_.corpus() / name);
      const auto plan = admitted(text, target_.driver.support);
      statistics_->restore(name, text, plan ? &*plan : nullptr);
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
    for (const Job& job : jobs_) all.push_back(&job.trace_buffer());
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
                       static_cast<uint32_t>(triage_.size()), statistics_->driver_signal.edges()});
    if (samples.size() > most) std::erase_if(samples, [odd = false](const Sample&) mutable { return odd = !odd; });
    next_sample_ = elapsed() + std::max(0.5, samples.back().seconds / most);
  }

  /// Why this run does not vouch for the driver; empty if it does.
  std::string too_little(bool over) {
    if (std::string why = statistics_->health.complaint(); !why.empty()) return why;
    // A worker may die over a program before that begins.
    const auto drawn = static_cast<uint64_t>(options_.programs - std::max<int64_t>(statistics_->budget, 0));
    const uint64_t runs = std::max(sum(&TraceBuffer::runs), drawn);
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
    const size_t open = over ? folder_.candidates().size() : 0;
    if (open == 0) return "";
    if (!last_damage_.empty()) return fmt::format("{} of the failures cannot be judged; {}", open, last_damage_);
    return fmt::format("there was no time to settle {} of the failures; the next run with this folder will", open);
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
             .searching = statistics_->searching()},
            id_,
            target_.driver.title()};
    std::ranges::copy(statistics_->tested, run.tested.begin());
    for (const auto& [position, function] : all_functions() | std::views::enumerate) {
      uint64_t& count = run.functions[std::string(function.name)];
      for (const TraceBuffer* one : all_trace_buffers()) count += one->functions.at(static_cast<size_t>(position));
    }
    summary.totals.add(run);
    summary.totals.states = statistics_->states;
    summary.totals.edges = statistics_->driver_signal.edges();
    if (over) summary.totals.edges_by_file = statistics_->edge_table.by_file(statistics_->driver_signal);
    triage_.describe(summary);
    summary.too_little = too_little(over);
    return summary;
  }

  Minimizer minimizer() {
    return {target_, [this] { return halted() || goal_reached_ || elapsed() >= last_moment_; }};
  }

  Avoidance avoidance() {
    return {triage_.shapes(), throttling_.throttles(elapsed()), shape_odds, focus_, triage_.leaks()};
  }

  /// The search has lost `seconds` to a candidate. One that must wait for others of its kind will cost more.
  void submit(Candidate candidate, double seconds) {
    const bool counted = triage_.counts(candidate);
    if (!counted && backlog_.has(kind_of(candidate))) seconds += settling_seconds_;
    if (auto blamed = triage_.features_to_blame(candidate); !blamed.empty())
      throttling_.charge(family_of(candidate), std::move(blamed), culprit_features(candidate), seconds, elapsed());
    if (counted) return;
    fs::path file = save_candidate(folder_.pending(), candidate);
    backlog_.push({std::move(candidate), std::move(file), earlier_.seconds + elapsed()});
  }

  /// False if no candidate waits.
  bool settle_next(Minimizer& minimizer) {
    const std::optional<Backlog::Item> item = minimizer.gave_up() ? std::nullopt : backlog_.pop();
    if (!item) return false;
    const double start = elapsed();
    const Minimizer::Seconds share(time_to_settle() / static_cast<double>(backlog_.kinds() + 1));
    const Triage::Settled settled = triage_.counts(item->candidate)
                                        ? Triage::Settled{true}
                                        : triage_.settle(item->candidate, minimizer, item->found_at, share);
    const double spent = elapsed() - start;
    settling_seconds_ = settling_seconds_ + (spent - settling_seconds_) / 16;
    if (settled.is_new_finding) throttling_.forget(family_of(item->candidate));
    if (!settled.known.empty()) {
      throttling_.charge(settled.known, settled.wasted_on, settled.wasted_on, spent, elapsed());
    } else if (!settled.wasted_on.empty()) {
      throttling_.charge(family_of(item->candidate), settled.wasted_on, {}, spent, elapsed());
    }
    if (settled.done) remove_candidate(item->file);
    if (!settled.damage.empty()) {
      const std::scoped_lock lock(mutex_);
      last_damage_ = settled.damage;
    }
    if (options_.until && triage_.has_rule(*options_.until)) goal_reached_ = true;
    return true;
  }

  void work_off_backlog() {
    Minimizer one = minimizer();
    for (bool more_may_come = true; more_may_come && !one.gave_up();
         std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      more_may_come = searching_ != 0;
      while (settle_next(one)) {
      }
    }
  }

  /// The threads that only settle candidates.
  size_t settlers() const { return (jobs_.size() + 1) / 2; }

  /// What those have left, and the jobs once their search is over.
  double time_to_settle() const {
    const double now = elapsed();
    return (last_moment_ - now) * static_cast<double>(settlers()) +
           (last_moment_ - std::max(options_.seconds, now)) * static_cast<double>(jobs_.size());
  }

  /// A program that ends its process needs a process of its own. These get a twentieth of the jobs' time.
  void search_exits() {
    Random random(~options_.seed);
    for (double due = 0; !search_is_over(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      const double start = elapsed();
      if (start < due || statistics_->judged == 0 || backlog_.size() > most_waiting) continue;
      Filter filter(avoidance());
      filter.draw(random);
      Machine plan = generate_exiting(random, target_.driver.support, &filter);
      if (--statistics_->budget < 0) break;
      exit_runner_.restart(Birth::forked);
      Trace trace = exit_runner_.run(plan, Patience::quick(plan.program().compiles()));
      due = start + (elapsed() - start) * 20 / static_cast<double>(jobs_.size());
      try {
        statistics_->tally(trace, judge(trace, Rigour::quick));
        auto seen = failure_in(plan, std::move(trace));
        if (seen) submit({{std::move(plan)}, std::move(seen), exit_runner_.diagnostics()}, elapsed() - start);
      } catch (const InputError&) {
        ++statistics_->inconclusive;
      }
    }
    // Its worker ends with this thread.
    exit_runner_.restart();
    --searching_;
  }

  void search(Job& job) {
    Minimizer helping = minimizer();
    while (!search_is_over()) {
      if (backlog_.size() > most_waiting && settle_next(helping)) continue;
      const double start = elapsed();
      auto [candidate, restarts, cut] = job.search(avoidance(), triage_.reports(), [&] { return must_stop(); });
      if (candidate) {
        restarts_ += static_cast<uint64_t>(restarts);
        submit(std::move(*candidate), std::max(elapsed() - start - job.trace_buffer().seconds_in_programs, 0.001));
      } else if (!cut.empty()) {
        ++statistics_->inconclusive;
        const std::scoped_lock lock(mutex_);
        if (std::exchange(last_cut_, cut) != cut && watcher_.warn) watcher_.warn(cut);
      }
    }
    job.end();
    --searching_;
    while (settle_next(helping)) {
    }
  }

  const Target& target_;
  const CampaignOptions& options_;
  const CampaignWatcher& watcher_;
  Focus focus_;
  Folder folder_;
  Totals earlier_;
  std::string id_ = fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
  Shared<SharedStatistics> statistics_;
  Triage triage_;
  Throttling throttling_;
  Backlog backlog_;
  std::deque<Job> jobs_;
  Runner exit_runner_{target_};
  std::atomic<size_t> searching_ = 0;           ///< The threads that may add to the backlog.
  std::atomic<double> settling_seconds_ = 0.1;  ///< For one candidate, lately.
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
  std::string last_damage_;
};

}  // namespace

Summary run_campaign(const Target& target, const CampaignOptions& options, const CampaignWatcher& watcher) {
  return Campaign(target, options, watcher, load_known_bugs(target.driver, !options.fresh, options.known)).run();
}

}  // namespace cllife
