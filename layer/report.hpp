#pragma once

// The way out of the process. Everything is written at once, so that it survives whatever the faulty call does.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "layer/objects.hpp"

namespace cllife::layer {

/// The object that a finding is about.
struct Subject {
  std::string_view noun = {};
  const void* handle = nullptr;
  Site created = Site::none;
  Site released = Site::none;
};
Subject subject_of(const Object& object);

/// The sites that changed an object's count, other than its creation and its last release, with how much each did.
using Steps = std::vector<std::pair<Site, int64_t>>;
Steps history_of(const Object& object);
/// For wire::Tally::sample.
std::string sample_of(const Object& object);

struct Fault {
  Rule rule;
  const char* function;
  std::string message;
  Subject subject = {};
  Verdict premise = Verdict::violation;  ///< Weaker than the rule's own verdict where the case is less certain.
  const char* related_label = "";
  Site related = Site::none;
  Site at = here();
  uint64_t count = 1;
  uint64_t bytes = 0;             ///< Of all `count` leaks.
  int32_t owned = 0;              ///< The references that a leaked object has left.
  bool with_its_context = false;  ///< Of a leak: its context is never released either.
  Steps history = {};
  bool cuts_trace = true;  ///< False where the program is still fit to accuse a driver.
};

void report(const Fault& fault);
void report(std::span<const Fault> faults);

/// Announces the process. Also for the child of a fork.
void open_log();
/// Announces that the process has come to its end, and that its leaks were judged.
void close_log();
void log_unchecked(std::string_view why);
void log_driver(const Driver& driver);
void log_trace_cut(std::string_view cause, Stamp at);

/// This process's file in the shared folder; empty without `cllife watch`.
std::string own_file(const char* suffix);
bool trace_is_wanted();

}  // namespace cllife::layer
