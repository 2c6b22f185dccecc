#include "campaign/causes.hpp"

#include "fuzz/avoidance.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

Cause cause_of(const std::string& program, bool flaky = false) {
  return {{Rule::event_callback_delivered, Verdict::suspect, "lost", "", ""}, {}, parse_program(program), flaky};
}

TEST(Causes, OfAPlainProgramAreNotThoseOfAFailedEvent) {
  const Cause failed = cause_of("c = context; u = user_event c; on_complete u; fail u");
  const Cause plain = cause_of("c = context; u = user_event c; on_complete u; on_complete u");
  EXPECT_TRUE(failed.same_as(cause_of("c = context; u = user_event c; fail u; on_complete u")));
  EXPECT_FALSE(plain.same_as(failed));
  EXPECT_FALSE(plain.is_particular());
}

TEST(Causes, OfARaceAreTheSameBetweenThreadsAndWithACallback) {
  const std::string scene = "c = context; q = queue c; b = buffer c; e = marker q; ";
  const Cause threads = cause_of(scene + "thread { migrate q b }; thread { read q b }", true);
  EXPECT_TRUE(threads.same_as(cause_of(scene + "on_running e { migrate q b }; fill q b", true)));
  EXPECT_FALSE(threads.same_as(cause_of(scene + "on_running e { read q b }; fill q b", true)));
}

TEST(Causes, KnowADestructorThatWasLostInARace) {
  const auto place = [](const char* script) {
    const char* program = "c = context; m = buffer c; a = on_destroy m; b = on_destroy m; r = release m";
    return place_of({.rule = Rule::mem_eventually_deleted,
                     .verdict = Verdict::suspect,
                     .symptom = "",
                     .expected = "",
                     .observed = "",
                     .culprit = Id{2}},
                    scripted(program, script));
  };
  EXPECT_NE(place("c m a( b a) r b!"), "");
  EXPECT_EQ(place("c m a b r b!"), "");
  EXPECT_EQ(place("c m a( b a) r"), "");
}

TEST(Dampers, SpareOtherUsesOfAFeature) {
  const std::vector ways{parse_program("c = context; q = queue c out_of_order; barrier q; barrier q"),
                         parse_program("c = context; q = queue c out_of_order; barrier q; barrier q; marker q")};
  Avoidance avoidance;
  avoidance.damp(ways, 2);
  ASSERT_EQ(avoidance.dampers.size(), 1);
  EXPECT_TRUE(covers(gist(ways[1]), avoidance.dampers[0].gist));
  EXPECT_FALSE(
      covers(gist(parse_program("c = context; q = queue c; barrier q; barrier q")), avoidance.dampers[0].gist));
}

}  // namespace
}  // namespace cllife
