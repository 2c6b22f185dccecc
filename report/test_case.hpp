#pragma once

// A program as a test that needs no part of cllife.

#include <string>
#include <vector>

#include "oracle/reproducer.hpp"

namespace cllife {

struct TestCase {
  /// Of a finding. Without an observation in `item.finding` it is a litmus program, and also prints what it sees.
  Reproducer item;
  std::vector<Finding> faults = {};  ///< It fails where all the evidence of one holds, and prints its `observed`.
  bool errors_are_faults = false;    ///< Of a call that has to succeed. Otherwise an error means that set-up failed.
  std::vector<std::string> description = {};  ///< Paragraphs.

  bool is_litmus() const { return item.finding.observed.empty(); }
  /// The description as `//` lines, with the link to the specification.
  std::string comment() const;
};

/// The test that fails where this finding shows.
TestCase test_of(const Reproducer& item);

/// A C program with the exit statuses of repro.c.
std::string to_c(const TestCase& test);
/// A C++17 file for the harness of the Khronos conformance suite, which registers the test `name`. Throws InputError
/// for what cannot be shown from inside that harness.
std::string to_cts(const TestCase& test, std::string_view name);

}  // namespace cllife
