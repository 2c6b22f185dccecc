#pragma once

// The way out of the process. Everything is written at once, so that it survives whatever the faulty call does.

#include <span>
#include <string>
#include <string_view>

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

/// Where this process keeps its trace; empty if none was asked for.
std::string trace_path();

}  // namespace cllife::layer
