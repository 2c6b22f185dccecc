#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oracle/reproducer.hpp"
#include "report/c_variables.hpp"

namespace cllife {

/// The lines of a C program that test the evidence for one finding. Most functions give what belongs at one place,
/// which is usually nothing.
class CEvidence {
 public:
  CEvidence(const Reproducer& item, const CCalls& c, CVariables& variables);

  bool mentions(Term::Of of, Id id) const;
  bool is_about_data() const;
  /// Where to stop, if the evidence is that something came before the end of a cut trace.
  Id last() const { return last_; }
  /// If the finding is that a racing call fails, and `call` races too, that error: any of them may be the one to lose.
  int32_t error_of_race(Id call) const;

  std::string stamp(Moment moment);
  std::string test_data(Check check, Id id, const std::string& memory) const;
  std::string on_entry_of(Id callback);
  std::string after(Id statement);
  std::string at_the_end();

 private:
  /// A program about an open question has no fault to show, and prints what it sees.
  bool reports() const { return item_.finding.observed.empty(); }
  void place_test();
  void watch_claims();
  std::string print_results();
  std::string value(const Term& term, const Term& other);
  std::string fault_if(std::string_view condition) const;
  std::string test();
  std::string test_reads(Id after) const;

  const Reproducer& item_;
  const Machine& plan_;
  const Program& program_;
  const CCalls& c_;
  CVariables& variables_;
  std::vector<Term> terms_;
  bool inline_ = false;
  Id last_ = Id::none;
};

}  // namespace cllife
