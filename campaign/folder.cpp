#include "campaign/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <charconv>

#include "minimize/signature.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

/// The first line gives the format. The rest is an empty trace, which describes the driver.
constexpr std::string_view marker_name = "campaign.txt";
constexpr std::string_view marker_start = "cllife campaign ";

}  // namespace

void write_bundle(const fs::path& given, const Bucket& bucket) {
  const fs::path folder = given.has_filename() ? given : given.parent_path();
  const fs::path draft = fs::exists(folder) ? folder : fs::path(folder.string() + std::string(unfinished_suffix));
  fs::create_directories(draft);
  write_file(draft / "repro.life", to_text(bucket.item.plan.written()));
  write_file(draft / "trace.jsonl", to_text(bucket.item.trace));
  write_file(draft / "repro.c", to_c(bucket.item));
  write_file(draft / "issue.md", to_issue(bucket));
  write_file(draft / "finding.json", to_json(bucket));
  if (draft != folder) fs::rename(draft, folder);
}

Bucket read_bundle(const fs::path& folder) {
  const fs::path name = fs::absolute(folder / "finding.json").lexically_normal().parent_path().filename();
  Bucket bucket{name, Reproducer{Machine(), parse_file(folder / "trace.jsonl", parse_trace), {}}};
  Reproducer& item = bucket.item;
  if (item.trace.ops.size() > 16 * max_statements || item.trace.origin != Origin::program)
    throw InputError((folder / "trace.jsonl").string() + ": this is not the trace of a finding");
  item.plan = Machine(item.trace.driver.support);
  item.plan.adopt_heading(Program{item.trace});
  for (const Op& op : item.trace.ops) item.plan.force(op);
  parse_file(folder / "finding.json", [&](const std::string& text) { from_json(text, bucket); });
  // What one run of a program has left at work may crash the next before its first call.
  const bool is_blank = item.trace.records.empty() && item.trace.ending != Ending::crash;
  if (item.plan.written().ops.empty() || is_blank || item.trace.ending == Ending::cut)
    throw InputError((folder / "trace.jsonl").string() + ": the trace is cut");
  if (item.shapes.empty()) item.shapes.push_back(item.plan.written());
  try {
    // The evidence is not stored, since the trace gives it.
    const Judgement judgement = judge(item.trace);
    const Verdict verdict = item.finding.verdict;
    if (const Finding* whole = judgement.with_symptom(item.finding.symptom)) item.finding = *whole;
    item.finding.verdict = std::max(item.finding.verdict, verdict);
  } catch (const InputError&) {
    item.finding.verdict = Verdict::inconclusive;  // By today's rules, its calls are not legal.
  }
  if (bucket.signature.empty()) bucket.signature = signature_of(item);
  bucket.title = title_of(item);
  return bucket;
}

Folder::Folder(fs::path root, Warn warn) : root_(std::move(root)), warn_(std::move(warn)) { driver(); }

Folder::Folder(fs::path root, const Driver& driver, bool fresh, Warn warn)
    : root_(std::move(root)), warn_(std::move(warn)) {
  fs::create_directories(root_);
  lock_ = Descriptor(checked(open(root_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), root_.c_str()));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0)
    throw InputError(root_.string() + ": another cllife is at work in this folder");
  const auto is_draft_marker = [](const fs::directory_entry& entry) {
    const std::string name = entry.path().filename();
    return name.starts_with(marker_name) && name.ends_with(unfinished_suffix);
  };
  if (!std::all_of(fs::directory_iterator(root_), fs::directory_iterator(), is_draft_marker)) {
    const Driver before = this->driver();
    if (!fresh && before.platform != driver.platform) {
      throw InputError(fmt::format("{}: this campaign is on {:?}; give another --out, or --fresh to start over",
                                   root_.string(), before.title()));
    }
    if (fresh) set_aside();
  }
  Trace description;
  description.driver = driver;
  write_file(root_ / marker_name, fmt::format("{}{}\n{}", marker_start, campaign_format, to_text(description)));
  for (const fs::path& folder : {corpus(), pending(), root_ / "findings"}) fs::create_directories(folder);
  remove_unfinished();
}

bool Folder::is_campaign(const fs::path& root) {
  return fs::is_regular_file(root / marker_name) && read_file(root / marker_name).starts_with(marker_start);
}

Driver Folder::driver() const {
  if (!is_campaign(root_)) {
    throw InputError(root_.string() + ": this is not a campaign's folder, and cllife leaves it alone");
  }
  return parse_file(root_ / marker_name, [](const std::string& text) {
    int format = 0;
    std::from_chars(text.data() + marker_start.size(), text.data() + text.size(), format);
    check_format("campaign", format, campaign_format);
    return parse_trace(text.substr(text.find('\n') + 1)).driver;
  });
}

void Folder::set_aside() const {
  fs::remove_all(corpus());
  if (!list(root_ / "findings", fs::file_type::directory).empty() || !list(pending()).empty()) {
    size_t number = 1;
    while (fs::exists(root_ / "earlier" / std::to_string(number))) ++number;
    const fs::path earlier = root_ / "earlier" / std::to_string(number);
    fs::create_directories(earlier);
    fs::copy_file(root_ / marker_name, earlier / marker_name);
    for (const char* name : {"findings", "pending", "summary.json", "summary.md", "report.html", "junit.xml"}) {
      if (fs::exists(root_ / name)) fs::rename(root_ / name, earlier / name);
    }
  }
  for (const char* name : {"summary.json", "summary.md", "report.html", "junit.xml"}) fs::remove(root_ / name);
}

std::vector<std::string> Folder::list(const fs::path& folder, fs::file_type type) {
  std::vector<std::string> names;
  if (!fs::is_directory(folder)) return names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename();
    if (std::error_code gone;
        entry.status(gone).type() == type && !name.ends_with(unfinished_suffix) && !name.starts_with('.'))
      names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

std::vector<fs::path> Folder::candidates() const {
  std::vector<fs::path> programs;
  for (const std::string& name : list(pending())) {
    if (name.ends_with(".life")) programs.push_back(pending() / name);
  }
  return programs;
}

void Folder::pass_over(const fs::path& damaged, const std::string& why) const {
  std::string outcome = "it is left out";
  if (lock_.get() >= 0) {
    fs::path place = root_ / "damaged" / damaged.filename();
    while (fs::exists(place)) place += "x";
    fs::create_directories(place.parent_path());
    fs::rename(damaged, place);
    outcome = "it has been moved to " + place.string();
    // If its program is whole and still fails, the finding is made again.
    if (fs::is_regular_file(place / "repro.life"))
      fs::copy_file(place / "repro.life", pending() / (place.filename() += ".life"), fs::copy_options::skip_existing);
  }
  if (warn_) warn_(fmt::format("{} is damaged, so {} ({})", damaged.string(), outcome, why));
}

Summary Folder::summary() const {
  const fs::path path = root_ / "summary.json";
  Summary summary{driver()};
  try {
    if (fs::exists(path)) parse_file(path, [&](const std::string& text) { from_json(text, summary); });
  } catch (const InputError& error) {
    pass_over(path, error.what());
    summary.totals = {};
  }
  return summary;
}

std::vector<Bucket> Folder::buckets() const {
  std::vector<Bucket> buckets;
  for (const std::string& name : list(root_ / "findings", fs::file_type::directory)) {
    try {
      buckets.push_back(read_bundle(finding(name)));
    } catch (const InputError& error) {
      pass_over(finding(name), error.what());
    }
  }
  std::ranges::sort(buckets, {}, &Bucket::found_at);
  return buckets;
}

void Folder::save(const Summary& summary) const {
  write_file(root_ / "summary.json", to_json(summary));
  write_file(root_ / "summary.md", to_job_summary(summary));
  write_file(root_ / "report.html", to_html(summary));
  write_file(root_ / "junit.xml", to_junit(summary));
}

void Folder::remove_unfinished() const {
  std::vector<fs::path> drafts;
  for (const auto& entry : fs::recursive_directory_iterator(root_)) {
    if (entry.path().string().ends_with(unfinished_suffix)) drafts.push_back(entry.path());
  }
  for (const fs::path& draft : drafts) fs::remove_all(draft);
}

}  // namespace cllife
