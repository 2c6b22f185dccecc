#pragma once

#include <span>
#include <vector>

#include "fuzz/builder.hpp"
#include "fuzz/random.hpp"

namespace cllife {

/// A random subset of topics, so that rare pairs of features meet often. Builds from source cost a hundred times what
/// the rest of a program does, and are seldom in it.
Topics random_topics(Random& random);

/// Gives `op` random sizes and offsets that fit its operands, in `machine`.
void choose_range(Op& op, const Machine& machine, Random& random);
/// `op` with a random one of the spoils that its description has; as it is, if none is hit upon.
Op spoiled(Op op, const Listing& listing, Random& random);

/// Adds random legal statements to a builder.
class Generator {
 public:
  Generator(Builder& builder, Random& random, Topics topics);

  /// Tries one call in `block`, together with whatever it needs first.
  void extend(Id block) { extend(block, random_.next()); }
  /// Which call that is depends on `draw` alone, and each has a range of draws as wide as its weight.
  void extend(Id block, uint32_t draw);
  /// Adds a few threads that run at the same time.
  void race();

 private:
  // generator.cpp: one statement.
  Id attempt(Call call, Id block, Id subject = Id::none, bool to_refuse = false);
  /// One of `calls`, by weight; of the topics that are on, if there is one.
  std::optional<Call> choose_call(std::span<const Call> calls, bool off_topic_too = true);
  Options random_options(const CallInfo& row);
  bool choose_operands(Op& op, Id subject);
  Id choose_operand(const Op& op, size_t position, Id context);
  Id choose_device(const Op& op, size_t position, Id context);
  bool choose_numbers(Op& op);
  void choose_waits(Op& op);
  /// Makes `op` name something that it must be refused for.
  void misplace(Op& op);
  void prepare(const Op& op);
  void set_arguments(Id kernel, Id block);
  /// Builds or compiles a program, and waits for that.
  void insist_on(Call build, Id block, Id program);
  /// Adds `op`, after statements that remove the reasons to refuse it.
  Id insist(Op op);
  bool remedy(Op& op, const Rejection& rejection);

  // motifs.cpp: runs of statements that belong together.
  void fill_block(Id callback);
  void chain(Id block);
  void disturb_argument(Id kernel, Id block);
  void drop_under(Id statement);
  void watch_refused(Id statement);
  void run_clone(Id clone);
  void lean_on(Id dropped, Id block);
  /// Adds a launch or a submission, with what it needs first, and reads its result.
  void run_and_read(Op command, Id block);
  /// Reads what a kernel or a command-buffer has written.
  void read_back(Id queue, Id runner, Id block);

  Id pick_among(const IdSet& ids, Id block, const auto& wanted) {
    absl::InlinedVector<Id, 32> candidates;
    for (Id id : ids& machine().view_in(block).returned) {
      if (wanted(id)) candidates.push_back(id);
    }
    if (candidates.empty()) return Id::none;
    if (random_.one_in(2) && std::ranges::count(candidates, focus_) != 0) return focus_;
    return random_.one_in(3) ? candidates.back() : random_.pick(candidates);
  }
  Id pick(Kinds kinds, Id context, Id block);
  Id obtain(Kinds kinds, Id context, Id block);
  Id built_program(Id context, Id block);
  Id add(Id block, Op op);
  const Machine& machine() const { return builder_.machine(); }
  const Program& program() const { return builder_.program(); }

  Builder& builder_;
  Random& random_;
  Topics topics_;
  absl::InlinedVector<Call, 768> deck_;  ///< Each call as often as its weight.
  Id focus_ = Id::none;                  ///< What the current block is about.
  int depth_ = 0;
};

/// Above this, no statement is added.
inline constexpr size_t largest_generated = 100;

Machine generate(Random& random, Support support, Filter* filter = nullptr);
/// A program that is mostly threads.
Machine generate_racing(Random& random, Support support, Filter* filter = nullptr);
/// One or two programs in a row, and an exit: with everything released, or with objects alive.
Machine generate_exiting(Random& random, Support support, Filter* filter = nullptr);
/// Inserts, removes, repeats and changes statements.
Machine mutate(const Program& program, Random& random, Support support, Filter* filter = nullptr);
/// Interleaves two programs, and lets the second work on objects of the first.
Machine cross_over(const Program& first, const Program& second, Random& random, Support support,
                   Filter* filter = nullptr);

}  // namespace cllife
