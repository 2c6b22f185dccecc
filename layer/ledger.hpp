#pragma once

// The layer's side of wire::Ledger: what `cllife watch` can read of a process at any time, and after any end.

#include <string_view>

#include "layer/wire.hpp"

namespace cllife::layer::ledger {

/// Each lasts for ever. Where the file cannot take it, it is on the heap, and the ledger is marked as incomplete.
const char* add_text(std::string_view text);
wire::Tally& add_tally(const char* site, Kind kind);
wire::Thread& add_thread();

/// The clock of the program's work: how many commands it has enqueued.
void count_command();
uint64_t commands();
wire::Moment now();

/// Safe in a signal handler.
void note_crash(int signal);
/// For the child of a fork, which gets a ledger of its own.
void forget();

}  // namespace cllife::layer::ledger
