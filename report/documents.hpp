#pragma once

// The files that a finding or a campaign is written to.

#include <string>
#include <vector>

#include "report/summary.hpp"

namespace cllife {

/// A C program that shows the finding with no part of cllife.
std::string to_c(const Reproducer& item);
/// An issue for a tracker, in Markdown.
std::string to_issue(const Bucket& bucket);

std::string to_json(const Bucket& bucket);
std::string to_json(const Summary& summary);
/// The reverse, as far as the JSON goes: `bucket.item` needs its program and its trace from their own files. Of a
/// summary it gives `totals` and `too_little`. Both throw InputError.
void from_json(std::string_view text, Bucket& bucket);
void from_json(std::string_view text, Summary& summary);

std::string to_html(const Summary& summary);
std::string to_junit(const Summary& summary);
/// Markdown, for the summary page of a CI job.
std::string to_job_summary(const Summary& summary);

/// An SVG: a lane for each thread, a bar for each object's life, and the offending moments.
std::string to_timeline(const Reproducer& item);
/// A self-contained page in the style of the report.
std::string html_page(std::string_view title, std::string_view body);

}  // namespace cllife
