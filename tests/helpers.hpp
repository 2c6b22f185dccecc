#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "model/text.hpp"
#include "runner/runner.hpp"
#include "support/files.hpp"

namespace cllife {

using testing::HasSubstr;
using testing::Not;

/// A folder that goes when the test ends.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  fs::path operator/(std::string_view name) const { return root_ / name; }
  fs::path file(std::string_view name, std::string_view contents) const;

  struct Result {
    int status;
    std::string output;  ///< Standard output and error.
  };
  /// Runs a shell command in the folder, with `cllife` on the path, and $FAULTY and $FUZZER naming the fault driver and
  /// the libFuzzer target.
  Result shell(const std::string& command) const;
  /// Expects it to end with `status`, having printed `words`.
  void expect(const std::string& command, int status, const std::string& words) const;

 private:
  fs::path root_;
};

/// The command that builds a.out. A program that loads the fault driver needs the sanitizers that it has.
std::string compile_reproducer(const std::string& file);

Target faulty(const std::string& faults = "", Environment switches = {});
Machine plan_of(std::string_view text, Support support = Support::everything());
Trace run_on(const Target& target, std::string_view text);

/// The message and line of the InputError that `work` throws, as "line: message"; empty if it throws none.
std::string refusal(const std::function<void()>& work);

/// A trace of `program` from a script of steps, with commas between them. A step names a statement, or gives the verb
/// of the next one that has no name:
///
///   release                                 a call and its return
///   up to release; the rest; all            several, in their order, from beyond the furthest so far
///   release is entered; release returns     the halves of a call
///   job runs; job begins; job ends          a callback, and its halves
///
/// Then may come "gives VALUE", "with CODE" and "on thread N". A handle is by default its statement's number plus one.
Trace scripted(std::string_view program, std::string_view script, Version version = latest_version,
               Ending ending = Ending::cut);

}  // namespace cllife
