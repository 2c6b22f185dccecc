#pragma once

#include <array>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "model/happens_before.hpp"
#include "model/obligations.hpp"
#include "model/program.hpp"

namespace cllife {

/// Why a statement is refused: some schedule could break `rule`, or `rule` is an open question.
struct Rejection {
  Rule rule;
  std::string_view cause;  ///< `{}` stands for `object`.
  Id object = Id::none;
};

/// The executable model. It takes a program's statements in source order, and refuses each that is not legal under
/// every schedule. It is conservative: a callback may run at any time from its registration until it is awaited.
///
/// Happens-before only ever points forward in the source, so a statement needs checking against earlier ones alone.
class Machine {
 public:
  /// One owned reference. Each use of an object is charged to a reference that was taken before it, and that reference
  /// can be released only after all its uses, so no use can meet a dropped object.
  struct Reference {
    Id taken;
    IdSet uses;
  };

  struct Access {
    Id command;
    Id object;
    bool writes;
    uint64_t cells;  ///< A bit for each cell of the object's storage.
  };
  using Accesses = absl::InlinedVector<Access, 2>;
  using KernelArguments = std::array<Id, kernel_slots>;

  /// Something that the specification does not promise to keep alive, so that the program must.
  struct Pin {
    Id holder;
    Rule rule;
  };

  /// What is known about one operation and whatever it made.
  struct Node {
    Kind kind = Kind::none;
    Id context = Id::none;
    HappensBefore knows;      ///< On entry.
    uint32_t state_hash = 0;  ///< A digest of the state in which the call was made, unless it is clean-up.

    // An object.
    absl::InlinedVector<Reference, 1> references;
    IdSet releases;
    IdSet uses;
    IdSet changes;
    IdSet needs;  ///< Itself and all that must exist for it to work; of a command, all that it uses.
    IdSet needed_by;
    IdSet waiters;  ///< The commands that list this event.
    absl::InlinedVector<Pin, 2> pins;
    IdList callbacks;
    IdSet commands;                   ///< Of a queue.
    Id set_by = Id::none;             ///< Of a user event.
    Id dropping_callback = Id::none;  ///< Of a user event: its CL_COMPLETE callback that releases it.
    Id terminated_by = Id::none;      ///< Of a context.
    Id finalized_by = Id::none;       ///< Of a command-buffer.
    Id unmapped_by = Id::none;        ///< Of a map.
    Id host_freed_by = Id::none;      ///< Of an object that borrows host memory.
    Id last_turn = Id::none;          ///< Of a semaphore: its last signal or wait.
    IdList builds;                    ///< Of a program.
    IdList recorded;                  ///< Of a command-buffer.
    /// Of a kernel, or of a call that runs one: for each slot the object, or else the statement that set it.
    KernelArguments kernel_args{Id::none, Id::none, Id::none, Id::none};

    // Storage.
    Accesses accesses;
    std::pmr::vector<uint32_t> contents;  ///< For each cell. Empty while all are unknown.

    // A command.
    HappensBefore before;                       ///< What has happened when it starts.
    IdSet gates;                                ///< The user events that might hold it up.
    bool doomed = false;                        ///< It lists a user event that fails.
    absl::InlinedVector<uint32_t, 4> expected;  ///< What a read or a map shows in each of its cells.

    // A callback or a thread.
    HappensBefore view;  ///< What its last statement so far knows.
    bool has_body = false;

    /// The reads whose data can be checked once this has returned or, for a CL_COMPLETE callback, has begun.
    IdList checks;
  };

  /// Which releases of a queue a program may take for a flush. The text says that all are, but that is in question.
  enum class Flushing : uint8_t { last_release, every_release };

  explicit Machine(Support support = Support::everything(), Flushing flushing = Flushing::last_release);

  /// Appends `op`, unless it is refused. It must have passed `check_form`.
  std::optional<Rejection> step(const Op& op);
  /// Appends `op` whatever it may break, as a probe does.
  void force(const Op& op);
  /// Appends the clean-up: sets user events, waits for callbacks and commands, releases everything, awaits destructors.
  /// A program that cannot be wound up is not legal.
  std::optional<Rejection> clean_up();

  const Program& program() const { return program_; }
  /// The program without its clean-up.
  Program written() const;
  /// Takes over everything of `source` but its statements.
  void adopt_heading(const Program& source);
  Schedule schedule() const { return program_.schedule; }
  void set_schedule(Schedule schedule) { program_.schedule = schedule; }
  const Node& operator[](Id id) const { return nodes_[id]; }
  Support support() const { return support_; }
  IdSet objects(Kinds kinds) const;
  /// The objects that have a reference left.
  const IdSet& owned() const { return owned_; }
  /// The callbacks that no statement awaits.
  const IdSet& unawaited() const { return unawaited_; }
  const IdSet& commands() const { return commands_; }

  /// False once racing or terminated commands have made `Node::expected` unreliable.
  bool predicts_data() const { return !scrambled_ && !terminates_; }
  /// Some command may be terminated.
  bool terminates() const { return terminates_; }
  /// An error from this call is no surprise, and leaves the rest of the program legal. Of every other call the model
  /// assumes success.
  bool may_fail(Id call) const;
  /// A command or a destructor may still be to come when the clean-up has ended.
  bool leaves_work_behind() const;
  /// Under every schedule, `first` has returned when `second` is entered.
  bool precedes(Id first, Id second) const;
  /// What a statement with that owner would know.
  const HappensBefore& view_in(Id block) const { return block == Id::none ? joined_ : nodes_[block].view; }
  /// The state of the host memory of `storage` for someone who knows `view`.
  obligation::Borrower borrower(Id storage, const HappensBefore& view) const;

 private:
  /// What follows from a statement, worked out once for both judging and applying it.
  struct Step {
    const Op& op;
    Id id;
    Id context = Id::none;
    HappensBefore view = {};
    HappensBefore before = {};
    IdSet gates = {};
    IdSet needs = {};
    IdList implied = {};   ///< Objects that must be owned though the statement does not name them.
    Id kernel = Id::none;  ///< Whose arguments it takes.
    Accesses accesses = {};
    Spoil spoil = Spoil::none;  ///< Where `op` is a spoiled call made whole again: what was wrong with it.
    bool is_gated = false;      ///< Its own wait list may hold it behind a user event.
    bool terminates = false;
    bool relies = false;  ///< It is legal only if commands really complete in order.
  };

  // machine.cpp
  Step prepare(const Op& op) const;
  void prepare_command(Step& step) const;
  void prepare_record(Step& step) const;
  void apply(Step& step);
  void add_needs(Id id, const IdSet& needs);
  void apply_references(const Step& step);
  void apply_state(const Step& step);
  void apply_command(Step& step);
  void synchronize(Step& step);
  void flush(Id queue, HappensBefore& view) const;
  void learn_completion(Id event, HappensBefore& view) const;
  /// What a CL_COMPLETE callback knows at its start, if its command need not have waited for anything.
  HappensBefore view_if_terminated(Id callback) const;
  /// The CL_COMPLETE callbacks that may be still to come, and take more than that for granted.
  IdSet trusting(const HappensBefore& view) const;
  /// The reference of `object` that a use, or a release, could be charged to; -1 if there is none.
  int reference_for(Id object, const HappensBefore& view, bool to_release) const;

  // state.cpp
  uint32_t state_hash(const Step& step) const;

  // contents.cpp
  void list_accesses(const Op& op, const KernelArguments& arguments, Id command, Accesses& accesses) const;
  std::optional<Rejection> judge_aliases(const Step& step) const;
  std::optional<Rejection> judge_accesses(const Step& step) const;
  std::optional<Rejection> judge_access(const Step& step, const Access& access, const Access& earlier) const;
  void apply_accesses(const Step& step);
  void run(Id command);

  // legality.cpp
  std::optional<Rejection> judge(const Step& step) const;
  std::optional<Rejection> judge_spoiled(const Step& step) const;
  std::optional<Rejection> judge_exit(const Step& step) const;
  std::optional<Rejection> judge_place(const Step& step) const;
  std::optional<Rejection> judge_references(const Step& step) const;
  std::optional<Rejection> judge_use(const Step& step, Id object, Role role) const;
  std::optional<Rejection> judge_release(const Step& step, Id object) const;
  std::optional<Rejection> judge_command(const Step& step) const;

  // validity.cpp
  std::optional<Rejection> judge_state(const Step& step) const;
  class Validity;

  // progress.cpp
  std::optional<Rejection> judge_progress(const Step& step) const;
  /// A wait that lists a user event that fails. It returns an error, perhaps before its other events have ended.
  bool is_cut_short(const Op& op) const;
  bool is_set(Id user_event, const HappensBefore& view) const;
  /// Those of `user_events` that may not have been set.
  IdSet unset(IdSet user_events, const HappensBefore& view) const;
  bool dropped(Id object, const HappensBefore& view) const;
  /// A build of a program that has had a kernel. How soon that stops standing in its way is an open question.
  bool follows_kernels(Id program, Id build) const;
  /// The first command that needs `object` and is not known to be complete.
  Id pending_user(Id object, const HappensBefore& view) const;
  IdSet users(Id object) const { return nodes_[object].needed_by & commands_; }
  /// Its queue and its context are both dropped before it is known to be complete, so a driver might terminate it.
  bool may_lose_its_context(Id command) const;
  bool lets_go(const Pin& pin, const HappensBefore& view) const;
  /// An object that is not known to be dropped, and through which a driver might hold `object`.
  Id possible_holder(Id object, const HappensBefore& view) const;
  class ProgressCheck;

  Support support_;
  Flushing flushing_;
  Program program_;
  ById<Node> nodes_;
  std::array<IdSet, kind_table.size()> of_kind_;
  IdSet owned_;
  IdSet unawaited_;
  IdSet commands_;
  IdSet reads_;
  IdSet gating_;              ///< User events that were unset when a command listed them.
  IdList callback_releases_;  ///< Releases of anything but events, in callbacks.
  IdSet sensitive_;       ///< What must not race with a command that is put behind a gate: releases, waits, enqueues.
  HappensBefore main_;    ///< What the main program knew before the threads that are running, if any.
  HappensBefore joined_;  ///< What it knows after joining them.
  size_t threads_ = 0;
  bool terminates_ = false;
  bool relies_ = false;
  bool scrambled_ = false;
  bool exited_ = false;
};

/// Runs a whole program through the model, clean-up included. Throws InputError, with the line and the rule, for one
/// that is illegal and not a probe.
Machine admit(const Program& program, Support support = Support::everything());

/// The first reason to refuse a program, if there is one, and the statement that it concerns.
std::optional<std::pair<Rejection, Id>> first_rejection(const Program& program, Machine& machine);

}  // namespace cllife
