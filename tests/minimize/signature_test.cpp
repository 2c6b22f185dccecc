#include "minimize/signature.hpp"

#include "oracle/judge.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

std::string of_program(const std::string& program) {
  return program_signature({Rule::event_callback_status, Verdict::violation, "wrong", "", ""}, parse_program(program));
}

Reproducer crash(const std::string& cause, const std::vector<std::string>& frames) {
  const char* program = "c = context; b = buffer c; s = sub_buffer b; release b";
  Trace trace = scripted(program, "up to s, release is entered", latest_version, Ending::crash);
  trace.cause = cause;
  trace.frames = frames;
  return {plan_of(program), trace, judge(trace).findings.at(0), 10, 10};
}

TEST(Signatures, LeaveOutHowAProgramSetsTheSceneAndLooks) {
  const std::string scene = "c = context; q = queue c; u = user_event c; ";
  EXPECT_EQ(of_program(scene + "on_complete u; fail u"), "event-callback-status: wrong: fail");
  EXPECT_EQ(of_program(scene + "e = marker q after u; on_complete e; fail u; finish q"),
            "event-callback-status: wrong: fail");
  EXPECT_EQ(of_program(scene + "fail u; on_complete u"), "event-callback-status: wrong: fail, then callback");
}

TEST(Signatures, TellPlainProgramsApartByAllThatTheyDo) {
  EXPECT_EQ(of_program("c = context; queue c"), "event-callback-status: wrong: only context, queue");
  EXPECT_EQ(of_program("c = context; user_event c"), "event-callback-status: wrong: only context, user_event");
}

TEST(Signatures, OfACrashAreItsKindAndPlaceInEveryBuild) {
  EXPECT_EQ(signature_of(crash("SIGSEGV", {"a.so+0x1 drop.part.0 at /x/a.c:3", "a.so+0x2 release", "a.so+0x3 api"})),
            "SIGSEGV in drop < release");
  EXPECT_EQ(signature_of(crash("SIGSEGV", {"a.so+0x9 std::mutex::lock()",
                                           "a.so+0x8 void a::drop<int, b>(int) at a.cpp:1", "a.so+0x7"})),
            "SIGSEGV in a::drop < a.so+0x7");
  EXPECT_EQ(signature_of(crash("SIGABRT (w: ./lib/a.c:17: drop: Assertion `n > 0' failed.)", {"a.so+0x1"})),
            "assertion in drop: n > 0");
  EXPECT_EQ(signature_of(crash("SIGABRT (thread 'a' panicked at 'none', src/a.rs:10:5)", {"a.so+0x1"})),
            "panic at 'none', src/a.rs");
  EXPECT_EQ(signature_of(crash("AddressSanitizer: heap-use-after-free (/a.so+0x1)", {"a.so+0x1 drop"})),
            "AddressSanitizer: heap-use-after-free in drop");
  EXPECT_EQ(signature_of(crash("exit status 3 (bye)", {})), "exit status 3 in clReleaseMemObject");
}

TEST(Signatures, OfACrashOnACorruptedHeapComeFromTheProgram) {
  EXPECT_EQ(signature_of(crash("SIGSEGV" + std::string(corrupted_heap), {"a.so+0x1 bystander"})),
            "crash: the process crashes: release buffer, sub_buffer");
}

TEST(Titles, NameTheFunctionAndTheIngredientsInUnder100Characters) {
  EXPECT_EQ(title_of(crash("SIGSEGV", {"a.so+0x1"})),
            "SIGSEGV in clReleaseMemObject, with an early release of the buffer and the sub-buffer");
  EXPECT_LT(title_of(crash("SIGABRT (w: a.c:1: f: Assertion `" + std::string(250, 'x') + "' failed.)", {})).size(),
            100);
}

TEST(Titles, SayWhatHappensWithoutTheNamesOfTheProgram) {
  const auto title = [](const char* program, const char* script, Ending ending = Ending::cut) {
    const Trace trace = scripted(program, script, latest_version, ending);
    return title_of({plan_of(program), trace, judge(trace).findings.at(0), 10, 10});
  };
  using testing::StartsWith;
  EXPECT_THAT(
      title("ctx = context; q = queue ctx; buf = buffer ctx; gone = on_destroy buf; job = native q buf; release buf",
            "all, job begins, gone runs, job ends"),
      StartsWith("The buffer's destructor begins before a native kernel returns"));
  EXPECT_THAT(title("ctx = context; gate = user_event ctx; done = on_complete gate; set gate; await done",
                    "up to set, await is entered", Ending::hang),
              StartsWith("A CL_COMPLETE callback is never called"));
  EXPECT_THAT(title("part = sub_device; ctx = context part; device_of ctx", "up to ctx, device_of gives 77"),
              StartsWith("clGetContextInfo of CL_CONTEXT_DEVICES gives another handle"));
}

}  // namespace
}  // namespace cllife
