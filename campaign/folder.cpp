#include "campaign/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <charconv>

#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

/// The first line gives the format. The rest is an empty trace, which describes the driver.
constexpr std::string_view marker_name = "campaign.txt";
constexpr std::string_view marker_start = "cllife campaign ";

}  // namespace

void write_bundle(const fs::path& given, const Entry& entry) {
  const fs::path folder = given.has_filename() ? given : given.parent_path();
  const fs::path draft = fs::exists(folder) ? folder : fs::path(folder.string() + std::string(unfinished_suffix));
  fs::create_directories(draft);
  write_file(draft / "repro.life", to_text(entry.item.plan.written()));
  write_file(draft / "trace.jsonl", to_text(entry.item.trace));
  write_file(draft / "repro.c", to_c(entry.item));
  write_file(draft / "issue.md", to_issue(entry.item));
  write_file(draft / "finding.json", to_json(entry));
  if (draft != folder) fs::rename(draft, folder);
}

Entry read_bundle(const fs::path& folder) {
  Entry entry{folder.filename(), Case{Machine(), parse_file(folder / "trace.jsonl", parse_trace), {}}};
  Case& item = entry.item;
  item.plan = parse_file(folder / "repro.life", [&](const std::string& text) {
    return admit(parse_program(text), item.trace.driver.support);
  });
  parse_file(folder / "finding.json", [&](const std::string& text) { from_json(text, entry); });
  // The evidence is not stored, since the trace gives it.
  const Judgement judgement = in_file(folder / "trace.jsonl", [&] { return judge(item.trace); });
  const Verdict verdict = item.finding.verdict;
  if (const Finding* whole = judgement.with_symptom(item.finding.symptom)) item.finding = *whole;
  item.finding.verdict = verdict;
  return entry;
}

Folder::Folder(fs::path root) : root_(std::move(root)) { driver(); }

Folder::Folder(fs::path root, const Driver& driver, bool fresh) : root_(std::move(root)) {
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
  if (!list(root_ / "findings").empty() || !list(pending()).empty()) {
    size_t number = 1;
    while (fs::exists(root_ / "earlier" / std::to_string(number))) ++number;
    const fs::path earlier = root_ / "earlier" / std::to_string(number);
    fs::create_directories(earlier);
    fs::copy_file(root_ / marker_name, earlier / marker_name);
    for (const char* name : {"findings", "pending", "summary.json", "report.html", "junit.xml"}) {
      if (fs::exists(root_ / name)) fs::rename(root_ / name, earlier / name);
    }
  }
  for (const char* name : {"summary.json", "report.html", "junit.xml"}) fs::remove(root_ / name);
}

std::vector<std::string> Folder::list(const fs::path& folder) {
  std::vector<std::string> names;
  if (!fs::is_directory(folder)) return names;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename();
    if (!name.ends_with(unfinished_suffix) && !name.starts_with('.')) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

Totals Folder::totals() const {
  return fs::exists(root_ / "summary.json") ? parse_file(root_ / "summary.json", totals_from_json) : Totals{};
}

std::vector<Entry> Folder::entries() const {
  std::vector<Entry> entries;
  for (const std::string& name : list(root_ / "findings")) {
    if (fs::is_directory(finding(name))) entries.push_back(read_bundle(finding(name)));
  }
  std::ranges::sort(entries, {}, &Entry::found_at);
  return entries;
}

void Folder::save(const Summary& summary) const {
  write_file(root_ / "summary.json", to_json(summary));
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
