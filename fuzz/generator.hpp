#pragma once

#include <vector>

#include "fuzz/builder.hpp"
#include "fuzz/random.hpp"

namespace cllife {

using Topics = Flags<Topic>;

/// A random subset of topics, so that rare pairs of features meet often. Builds from source cost a hundred times what
/// the rest of a program does, and are seldom in it.
Topics random_topics(Random& random);

/// Adds random legal statements to a builder.
class Generator {
 public:
  Generator(Builder& builder, Random& random, Topics topics);

  /// Tries one call in the block of `owner`, together with whatever it needs first.
  void extend(Id owner);

 private:
  Id attempt(Call call, Id owner, Id subject = Id::none);
  Options random_options(const CallInfo& row);
  bool choose_arguments(Op& op, Id subject);
  void choose_waits(Op& op);
  void prepare(const Op& op);
  /// Builds or compiles a program, and waits for that.
  void insist_on(Call build, Id owner, Id program);
  /// Adds `op`, after statements that remove the reasons to refuse it.
  Id insist(Op op);
  bool remedy(Op& op, const Breach& breach);
  void fill_block(Id callback);
  void race();
  void drop_under(Id statement);
  void run_clone(Id clone);
  void lean_on(Id dropped, Id owner);

  template <typename Wanted>
  Id pick_among(const IdSet& ids, Id owner, const Wanted& wanted);
  Id pick(Kinds kinds, Id context, Id owner);
  Id obtain(Kinds kinds, Id context, Id owner);
  Id built_program(Id context, Id owner);
  Id add(Id owner, Op op);
  const Machine& machine() const { return builder_.machine(); }
  const Program& program() const { return builder_.program(); }

  Builder& builder_;
  Random& random_;
  Topics topics_;
  absl::InlinedVector<Call, 640> deck_;  ///< Each call as often as its weight.
  Id focus_ = Id::none;                  ///< What the current block is about.
  int depth_ = 0;
};

/// Above this, no statement is added.
inline constexpr size_t largest_generated = 100;

Machine generate(Random& random, Support support, Lookout* lookout = nullptr);
/// Inserts, removes, repeats and changes statements.
Machine mutate(const Program& program, Random& random, Support support, Lookout* lookout = nullptr);
/// Interleaves two programs, and lets the second work on objects of the first.
Machine cross_over(const Program& first, const Program& second, Random& random, Support support,
                   Lookout* lookout = nullptr);

}  // namespace cllife
