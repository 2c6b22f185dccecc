#include "report/test_case.hpp"

#include <fmt/format.h>

#include "report/c_program.hpp"
#include "report/c_scaffolding.hpp"
#include "report/documents.hpp"
#include "report/story.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"

namespace cllife {

std::string TestCase::comment() const {
  std::string text;
  for (const std::string& paragraph : description) text += wrapped(escape::c_comment(paragraph), "// ") + "//\n";
  return text + fmt::format("// Specification: {}\n", specification_url(item.finding.rule));
}

TestCase test_of(const Reproducer& item) {
  const Finding& finding = item.finding;
  const Story story = story_of(item);
  return {.item = item,
          .faults = {finding},
          .description = {
              fmt::format("{} {} on {}.", to_string(finding.verdict), info(finding.rule).id, item.trace.driver.title()),
              story.does, "Expected: " + story.expected, "Observed: " + story.observed}};
}

std::string to_c(const TestCase& test) { return with_scaffolding(test.item, test.comment(), c_body(test, Dialect::c)); }

std::string to_c(const Reproducer& item) { return to_c(test_of(item)); }

}  // namespace cllife
