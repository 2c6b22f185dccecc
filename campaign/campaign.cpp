#include "campaign/campaign.hpp"

#include <fmt/format.h>

#include <deque>
#include <mutex>
#include <random>
#include <thread>

#include "campaign/triage.hpp"
#include "fuzz/random.hpp"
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
                {std::move(known), [this](const std::string& name) { return commons_->health.has_worked(name); }},
                watcher.found),
        boards_(std::max(options.jobs, 1U)) {}

  Summary run() {
    commons_->budget = options_.programs;
    load_corpus();
    // This comes out of the time that minimizing may add.
    start_ = Clock::now();
    Investigator investigator(target_, [&] { return halted() || elapsed() >= options_.seconds / 2; });
    triage_.recheck(investigator);
    last_moment_ = std::max(2 * options_.seconds - elapsed(), options_.seconds + 1);
    left_over_ = folder_.doubts();

    start_ = Clock::now();
    std::atomic<size_t> working = boards_.size();
    {
      std::vector<std::jthread> jobs;
      jobs.reserve(boards_.size());
      for (size_t job = 0; job < boards_.size(); ++job) {
        jobs.emplace_back([&, job] {
          guarded([&] { work(job); });
          --working;
        });
      }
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
  bool search_is_over() const { return must_stop() || commons_->budget <= 0; }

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
      commons_->mark(states);
    }
  }

  void keep_watch(const std::atomic<size_t>& working) {
    double saved = 0;
    for (; working != 0; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      const double now = elapsed();
      if (!search_is_over()) searched_ = now;
      watcher_.progress({options_.seconds - now,
                         static_cast<double>(sum(&Board::runs)) / std::max(searched_.load(), 0.1), commons_->states,
                         triage_.size()});
      if (now >= next_sample_) sample();
      if (now >= saved + 10) {
        folder_.save(snapshot(false));
        saved = now;
      }
    }
    sample();
  }

  uint64_t sum(std::atomic<uint64_t> Board::* counter) const {
    uint64_t total = 0;
    for (const Shared<Board>& board : boards_) total += (*board).*counter;
    return total;
  }

  /// Samples are thinned out as they pile up, so their number stays bounded.
  void sample() {
    constexpr size_t most = 240;
    std::vector<Sample>& samples = earlier_.progress;
    samples.push_back({earlier_.seconds + searched_, earlier_.executions + sum(&Board::runs), commons_->states,
                       static_cast<uint32_t>(triage_.size())});
    if (samples.size() > most) std::erase_if(samples, [odd = false](const Sample&) mutable { return odd = !odd; });
    next_sample_ = elapsed() + std::max(0.5, samples.back().seconds / most);
  }

  /// Why this run does not vouch for the driver; empty if it does.
  std::string too_little(bool over) {
    if (std::string why = commons_->health.complaint(); !why.empty()) return why;
    const uint64_t runs = sum(&Board::runs);
    const uint64_t judged = commons_->judged;
    const std::scoped_lock lock(mutex_);
    const std::string cause = last_cut_.empty() ? "" : "; " + last_cut_;
    if (judged == 0) return "no program ran to its end" + cause;
    if (2 * judged < runs) return fmt::format("only {} of {} programs were judged to their end{}", judged, runs, cause);
    const bool spent = commons_->budget <= 0 || goal_reached_;
    if (!spent && searched_ < options_.seconds / 2 && (!over || halted()))
      return fmt::format("the search was stopped after {:.0f} of {:.0f} s", searched_.load(), options_.seconds);
    constexpr uint64_t few = 20;
    if (!spent && judged < few) return fmt::format("only {} programs were judged{}", judged, cause);
    if (const size_t open = over ? folder_.doubts().size() : 0; open != 0)
      return fmt::format("there was no time to settle {} of the failures; the next run with this folder will", open);
    return "";
  }

  Summary snapshot(bool over) {
    Summary summary{target_.driver, options_.seed, earlier_};
    Run run{{.executions = sum(&Board::runs),
             .calls = sum(&Board::calls),
             .restarts = restarts_,
             .notes = commons_->notes,
             .inconclusive = commons_->inconclusive + triage_.inconclusive(),
             .cross_checked = commons_->cross_checked,
             .seconds = searched_,
             .searching = commons_->ration.searching()},
            id_,
            target_.driver.title()};
    std::ranges::copy(commons_->tested, run.tested.begin());
    summary.totals.add(run);
    summary.totals.states = commons_->states;
    triage_.describe(summary);
    summary.too_little = too_little(over);
    return summary;
  }

  void work(size_t job) {
    Investigator investigator(target_, [&] { return halted() || goal_reached_ || elapsed() >= last_moment_; });
    Random random(options_.seed * most_jobs + job);
    while (!search_is_over()) {
      const std::optional<Doubt> doubt = search(boards_[job], random);
      if (!doubt) continue;
      ++restarts_;
      if (!triage_.is_due(*doubt)) continue;
      const fs::path saved = save_doubt(folder_.pending(), *doubt);
      if (triage_.settle(*doubt, investigator, earlier_.seconds + elapsed())) remove_doubt(saved);
      if (options_.until && triage_.has_rule(*options_.until)) goal_reached_ = true;
    }
    // Like any minimizing that is left, this comes after the time of the search.
    for (size_t i = job; i < left_over_.size(); i += boards_.size()) {
      if (!fs::exists(left_over_[i])) continue;  // The search came upon it again.
      const Doubt doubt = load_doubt(left_over_[i], target_.driver);
      if (doubt.recent.empty() || !triage_.is_due(doubt) || triage_.settle(doubt, investigator, earlier_.seconds))
        remove_doubt(left_over_[i]);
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

  /// Runs one worker until it has a doubt, or is due to be replaced.
  std::optional<Doubt> search(const Shared<Board>& board, Random& random) {
    board->request.set(to_text(triage_.avoidance()));
    tolerate(*board, triage_.reports());
    board->recent_count = 0;
    board->retire = false;
    board->schedule = Schedule::parallel;
    Environment environment = with_heap(target_.environment, Heap::poisoned);
    environment["CLLIFE_SUPERVISED"] = fs::absolute(folder_.corpus());
    if (options_.blind) environment["CLLIFE_BLIND"] = "1";

    Process worker(command(random), environment, board, commons_.descriptor());
    const double born = elapsed();
    const auto latest = [&](size_t back) {
      return board->recent[(board->recent_count - 1 - back) % board->recent.size()].get();
    };
    const auto patience = [&] {
      if (board->recent_count == 0) return Patience::full(true);
      return Patience::quick(board->phase != Board::Phase::running ||
                             latest(0).find("program") != std::string_view::npos);
    };
    size_t looks = 0;
    const Process::Event event = worker.watch(patience, [&] {
      const size_t resident = ++looks % 64 == 0 ? worker.resident_bytes() : 0;
      if (elapsed() > born + options_.worker_seconds || resident > most_resident) board->retire = true;
      return must_stop() || resident > 2 * most_resident;
    });
    if (event == Process::Event::stopped ||
        (worker.exit_status() == 0 && event == Process::Event::ended && board->phase == Board::Phase::idle))
      return std::nullopt;
    if (board->recent_count == 0 && !worker.killed_from_outside()) {
      throw std::runtime_error(
          fmt::format("the fuzzer did not start on {}: {}", target_.driver.title(), worker.cause_of_death()));
    }

    Doubt doubt;
    for (size_t back = std::min<size_t>(board->recent_count, board->recent.size()); back-- > 0;) {
      if (auto plan = admitted(latest(back), target_.driver.support)) doubt.recent.push_back(std::move(*plan));
    }
    if (doubt.recent.empty()) return std::nullopt;
    Trace trace = blank_trace(doubt.recent.back(), target_.driver);
    trace.root_device = board->root_device;
    record_ending(trace, *board, event, worker);
    const std::string cut = trace.ending == Ending::cut ? trace.cause : "";
    if (!board->report.get().empty()) doubt.diagnostics = worker.diagnostics();
    try {
      doubt.seen = sighting_in(doubt.recent.back(), std::move(trace), board->schedule);
      if (!doubt.seen && !cut.empty()) {
        ++commons_->inconclusive;
        const std::scoped_lock lock(mutex_);
        if (std::exchange(last_cut_, cut) != cut && watcher_.warn) watcher_.warn(cut);
      }
      if (!doubt.seen) return std::nullopt;
    } catch (const InputError&) {
      // The driver has written over the log, or called back with another's user data. A fresh process will tell.
      doubt.recent.erase(doubt.recent.begin(), doubt.recent.end() - 1);
      ++commons_->inconclusive;
    }
    return doubt;
  }

  const Target& target_;
  const CampaignOptions& options_;
  const CampaignWatcher& watcher_;
  Folder folder_;
  Totals earlier_;
  std::string id_ = fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()());
  Shared<Commons> commons_;
  Triage triage_;
  std::deque<Shared<Board>> boards_;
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
