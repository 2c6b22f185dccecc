#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "report/documents.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace cllife {

inline constexpr int campaign_format = 1;

/// Writes finding.json, repro.life, repro.c, trace.jsonl and issue.md. The folder appears whole or not at all.
void write_bundle(const fs::path& given, const Bucket& bucket);
/// It opens even if today's model would refuse its program, or clean it up in another way.
Bucket read_bundle(const fs::path& folder);

/// Is told of what is wrong and has been worked around.
using Warn = std::function<void(const std::string&)>;

/// A campaign's output folder. docs/formats.md describes it. Methods throw InputError and std::system_error.
class Folder {
 public:
  /// Opens a campaign to read it. What is damaged is left out.
  explicit Folder(fs::path root, Warn warn = {});
  /// Opens a campaign on `driver`, or starts one in a folder that is empty or missing, and locks it. With `fresh`, what
  /// an earlier campaign found is moved to earlier/, and its corpus is removed. What is damaged is moved to damaged/.
  Folder(fs::path root, const Driver& driver, bool fresh, Warn warn = {});

  static bool is_campaign(const fs::path& root);
  const fs::path& root() const { return root_; }
  fs::path corpus() const { return root_ / "corpus"; }
  Driver driver() const;
  /// With its `totals` and `too_little`.
  Summary summary() const;
  std::vector<Bucket> buckets() const;
  /// The names in one of its folders, sorted.
  static std::vector<std::string> list(const fs::path& folder, fs::file_type type = fs::file_type::regular);

  /// The programs of `pending`.
  std::vector<fs::path> candidates() const;
  /// Candidates that have not been settled, so that a kill loses none.
  fs::path pending() const { return root_ / "pending"; }
  fs::path finding(const std::string& name) const { return root_ / "findings" / name; }

  void save(const Summary& summary) const;
  void remove_unfinished() const;

 private:
  void set_aside() const;
  void pass_over(const fs::path& damaged, const std::string& why) const;

  fs::path root_;
  Warn warn_;
  Descriptor lock_;
};

}  // namespace cllife
