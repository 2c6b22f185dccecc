#include "campaign/candidate.hpp"

#include <fmt/format.h>

#include "minimize/signature.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

constexpr size_t most_before = std::tuple_size_v<decltype(TraceBuffer::recent)> - 1;

/// The second is how release 5609d1f told the schedule.
constexpr std::array trace_suffixes{".jsonl", ".host-first.jsonl"};

fs::path before(const fs::path& program, size_t back) { return fmt::format("{}.{}", program.string(), back); }

}  // namespace

std::string kind_of(const Candidate& candidate) {
  const auto& seen = candidate.seen;
  if (!seen) return "";
  // Many leaks may be of blocks from one place, so that is no signature. But a leak from a new place is news.
  const auto allocated_in = seen->trace.frames | std::views::take(seen->trace.leaked != 0 ? 4 : 0);
  return fmt::format("{}{}{}", seen->finding.symptom, early_signature(seen->finding, seen->trace),
                     fmt::join(allocated_in, ""));
}

std::optional<Failure> failure_in(const Machine& plan, Trace trace) {
  const Judgement judgement = judge(trace);
  if (judgement.obstacle() == nullptr) return std::nullopt;
  Failure failure{plan, std::move(trace), *judgement.obstacle()};
  failure.plan.set_schedule(failure.trace.schedule);
  return failure;
}

fs::path save_candidate(const fs::path& folder, const Candidate& candidate) {
  const auto text_of = [&](size_t back) {
    return to_text(candidate.recent[candidate.recent.size() - 1 - back].written());
  };
  const std::string text = text_of(0);
  fs::path program = folder / fmt::format("{:016x}.life", std::hash<std::string>{}(text));
  write_file(program, text);
  if (candidate.seen) write_file(program.string() + trace_suffixes.front(), to_text(candidate.seen->trace));
  for (size_t back = 1; back < candidate.recent.size(); ++back) write_file(before(program, back), text_of(back));
  return program;
}

Candidate load_candidate(const fs::path& program, const Driver& driver) {
  Candidate candidate;
  for (size_t back = 0; fs::is_regular_file(back == 0 ? program : before(program, back)); ++back) {
    auto plan = admitted(read_file(back == 0 ? program : before(program, back)), driver.support);
    if (!plan) break;
    candidate.recent.insert(candidate.recent.begin(), std::move(*plan));
  }
  for (const char* suffix : trace_suffixes) {
    try {
      Trace trace = parse_trace(read_file(program.string() + suffix));
      if (!candidate.recent.empty() && trace.driver == driver && trace.ops == candidate.recent.back().program().ops)
        candidate.seen = failure_in(candidate.recent.back(), std::move(trace));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): without a trace, the program is still run.
    }
  }
  return candidate;
}

void remove_candidate(const fs::path& program) {
  for (const char* suffix : trace_suffixes) fs::remove(program.string() + suffix);
  for (size_t back = most_before; back > 0; --back) fs::remove(before(program, back));
  fs::remove(program);
}

}  // namespace cllife
