#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/c_variables.hpp"
#include "report/test_case.hpp"

namespace cllife {

/// The lines of a C program that test the evidence for its faults. Most functions give what belongs at one place,
/// which is usually nothing.
class CEvidence {
 public:
  CEvidence(const TestCase& test, const CCalls& c, CVariables& variables);

  bool mentions(Term::Of of, Id id) const;
  bool is_about_data() const;
  /// Where to stop, if the evidence is that something came before the end of a cut trace.
  Id last() const { return last_; }
  /// If the finding is that a racing call fails, and `call` races too, that error: any of them may be the one to lose.
  int32_t error_of_race(Id call) const;

  /// What it tests at its end may come a little after the last call.
  bool needs_a_pause() const;

  std::string stamp(Moment moment);
  std::string test_data(Check check, Id id, const std::string& memory) const;
  std::string on_entry_of(Id callback);
  std::string after(Id statement);
  std::string at_the_end();

 private:
  struct Fault {
    const Finding& finding;
    std::vector<Term> terms = {};  ///< Those that the program has to keep.
    bool is_local = false;         ///< It is about one call or callback, and is tested right there.

    bool mentions(Term::Of of, Id id) const;
  };

  void add_fault(const Finding& finding);
  void watch_claims();
  std::string print_results();
  std::string value(const Term& term, const Term& other);
  static std::string fault_if(const Fault& fault, std::string_view condition);
  std::string test(const Fault& fault);
  std::string local_tests(Id id, Term::Of one, Term::Of other);
  std::string test_reads(Id after) const;

  const Reproducer& item_;
  const Machine& plan_;
  const Program& program_;
  const CCalls& c_;
  CVariables& variables_;
  bool is_litmus_;
  bool prints_;  ///< What it sees, as a litmus program does unless it is repeated.
  std::vector<Fault> faults_;
  std::vector<Term> terms_;  ///< Of all faults, and of what a litmus program prints.
  Id last_ = Id::none;
};

}  // namespace cllife
