// Each rule on a buggy program and on its legal twin.

#include "tests/layer/watched.hpp"

namespace cllife::watch {
namespace {

struct Pair {
  const char* scenario;
  const char* rule;
  std::string_view verdict;
};

void PrintTo(const Pair& pair, std::ostream* out) { *out << pair.scenario; }

class Pairs : public Watched, public testing::WithParamInterface<Pair> {};
class LegalPrograms : public Watched, public testing::WithParamInterface<std::string> {};

TEST_P(Pairs, TheBugIsBlamedOnItsLineAndTheLegalTwinOnNothing) {
  const Seen bad = watch(buggy(GetParam().scenario));
  ASSERT_EQ(bad.findings().size(), 1) << bad.err;
  const auto& finding = bad.findings()[0];
  EXPECT_EQ(finding["rule"], GetParam().rule);
  EXPECT_EQ(finding["verdict"], GetParam().verdict);
  EXPECT_EQ(finding["stack"][0]["line"], bad.blamed_line()) << bad.err;
  EXPECT_EQ(bad.status, GetParam().verdict == "note" ? 0 : 1);

  const Seen good = watch(legal(GetParam().scenario));
  EXPECT_TRUE(good.findings().empty()) << good.err;
  EXPECT_EQ(good.status, 0) << good.err;
}

TEST_P(LegalPrograms, RunAndAreNotAccused) {
  const Seen seen = watch(legal(GetParam()));
  EXPECT_TRUE(seen.findings().empty()) << seen.err;
  EXPECT_EQ(seen.status, 0) << seen.err;
}

constexpr Pair pairs[] = {
    {"double_release", "release-only-owned", "violation"},
    {"release_of_a_living_parent", "release-only-owned", "violation"},
    {"release_of_a_query_result", "release-only-owned", "violation"},
    {"retain_of_a_dropped_parent", "dropped-parent-query", "note"},
    {"stale_handle_among_new_buffers", "no-use-after-drop", "violation"},
    {"dropped_event_in_a_wait_list", "no-use-after-drop", "violation"},
    {"wrong_kind", "handle-kind", "violation"},
    {"dropped_argument_at_the_set", "no-use-after-drop", "violation"},
    {"dropped_argument_at_the_launch", "keep-kernel-args", "suspect"},
    {"argument_of_the_wrong_kind", "handle-kind", "violation"},
    {"sampler_as_an_argument", "handle-kind", "violation"},
    {"leak_in_a_loop", "no-leak", "suspect"},
    {"leaked_kernel_of_many", "no-leak", "suspect"},
    {"leaked_command_buffer", "no-leak", "suspect"},
    {"leaked_mapping", "no-leak", "suspect"},
    {"leaked_svm", "no-leak", "suspect"},
    {"link_with_a_callback", "no-leak", "suspect"},
    {"immediate_exit", "no-leak", "suspect"},
    {"host_ptr_freed_in_use", "keep-host-ptr", "suspect"},
    {"host_ptr_unmapped_in_use", "keep-host-ptr", "suspect"},
    {"host_ptr_freed_before_the_release", "keep-host-ptr", "note"},
    {"overlapping_host_ptrs", "no-host-ptr-alias", "violation"},
    {"source_changed_early", "keep-transfer-ptr", "violation"},
    {"source_changed_and_then_read_into", "keep-transfer-ptr", "violation"},
    {"source_changed_and_never_waited_for", "keep-transfer-ptr", "violation"},
    {"mapped_source_changed_early", "keep-transfer-ptr", "violation"},
    {"rectangle_changed_early", "keep-transfer-ptr", "violation"},
    {"destination_deleted_early", "keep-transfer-ptr", "violation"},
    {"wrong_queue_finished", "keep-transfer-ptr", "violation"},
    {"out_of_order_queue", "keep-transfer-ptr", "violation"},
    {"written_while_mapped", "map-discipline", "violation"},
    {"written_while_mapped_after_a_termination_elsewhere", "map-discipline", "violation"},
    {"written_while_mapped_after_a_termination", "map-discipline", "note"},
    {"svm_freed_under_a_kernel", "svm-free-when-idle", "violation"},
    {"svm_freed_under_a_buffer", "svm-free-when-idle", "violation"},
    {"svm_used_after_its_free", "svm-free-when-idle", "violation"},
    {"large_svm_wrapped_after_its_free", "svm-free-when-idle", "violation"},
    {"buffer_used_after_its_svm_was_freed", "svm-free-when-idle", "violation"},
    {"svm_used_while_its_free_is_held_back", "svm-free-when-idle", "note"},
    {"svm_in_place_of_a_buffer", "handle-kind", "violation"},
    {"use_in_own_destructor", "destructor-handle-dead", "violation"},
    {"blocking_in_a_callback", "no-blocking-in-callback", "violation"},
    {"one_function_for_build_and_release", "callback-intent", "suspect"},
    {"release_behind_a_user_event", "no-release-while-gated", "violation"},
    {"user_event_dropped_unset", "resolve-user-events", "suspect"},
    {"copy_of_a_handle_behind_a_user_event", "no-release-while-gated", "note"},
    {"queue_made_in_a_build_callback", "no-blocking-in-callback", "suspect"},
    {"poll_of_an_unflushed_command", "flush-for-progress", "suspect"},
    {"wait_behind_an_unflushed_queue", "flush-for-progress", "suspect"},
    {"refused_event_that_was_never_made", "handle-kind", "suspect"},
    {"read_into_a_frame_that_returns", "keep-transfer-ptr", "violation"},
    {"write_only_argument_while_mapped", "map-discipline", "suspect"},
    {"source_remapped", "keep-transfer-ptr", "violation"},
    {"source_reallocated", "keep-transfer-ptr", "violation"},
    {"source_inside_a_large_block", "keep-transfer-ptr", "violation"},
    {"large_source_negated", "keep-transfer-ptr", "violation"},
    {"source_refilled_late_in_a_long_run", "keep-transfer-ptr", "violation"},
    {"svm_given_to_free", "svm-free-when-idle", "violation"},
    {"freed_svm_in_exec_info", "svm-free-when-idle", "suspect"},
    {"buffer_of_another_context", "valid-call", "violation"},
    {"argument_of_another_context", "valid-call", "suspect"},
    {"extra_retain", "no-leak", "suspect"},
    {"in_a_child_process", "no-use-after-drop", "violation"},
};

INSTANTIATE_TEST_SUITE_P(Watch, Pairs, testing::ValuesIn(pairs), testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(Watch, LegalPrograms,
                         testing::Values("number_that_equals_a_handle", "released_at_exit", "handles_of_unknown_origin",
                                         "null_arguments", "many_threads", "host_memory_freed_by_destructors",
                                         "every_way_to_synchronize", "transfer_from_a_mapping",
                                         "event_released_by_its_callback", "native_kernel",
                                         "argument_set_by_two_threads", "long_run_of_transfers", "child_that_exits",
                                         "svm_freed_while_mapped", "device_writes_a_mapped_source",
                                         "refused_wait_for_a_user_event", "upload_behind_a_very_long_queue",
                                         "write_held_back_until_the_unmap", "round_trips_on_a_shared_queue",
                                         "source_made_by_a_running_native_kernel", "free_after_a_start_time_was_given",
                                         "exit_in_a_handler_that_blocks_no_signal", "looks_at_an_unflushed_command",
                                         "source_protected_unseen"),
                         [](const auto& test) { return test.param; });

TEST_F(Watched, AFreeOfSvmThatAUserEventMayOrderIsOnlyANote) {
  const Seen seen = watch(legal("svm_free_held_back_by_a_barrier"));
  ASSERT_EQ(seen.findings().size(), 1) << seen.err;
  EXPECT_EQ(seen.findings()[0]["verdict"], "note");
}

TEST_F(Watched, AnExportedSemaphoreMayBeWaitedForUnseen) {
  variables_ = "OCL_ICD_VENDORS=" + word(FAULT_DRIVER) + " OPENCL_LAYERS=" + word(OTHER_LAYER);
  const Seen plain = watch(sanitized("source_reused_after_a_signal buggy"));
  ASSERT_EQ(plain.findings().size(), 1) << plain.err;
  EXPECT_EQ(plain.findings()[0]["rule"], "keep-transfer-ptr");
  const Seen exported = watch(sanitized("source_reused_after_a_signal legal"));
  EXPECT_TRUE(exported.findings().empty()) << exported.err;
  EXPECT_EQ(exported.status, 0);
}

TEST_F(Watched, ACallNewerThanThePlatformIsBlamedBeforeTheDriverDiesOfIt) {
  variables_ = "CLLIFE_FAULT_VERSION=1.2 OCL_ICD_VENDORS=" + word(FAULT_DRIVER);
  const Seen seen = watch(sanitized("call_newer_than_the_platform buggy"));
  ASSERT_EQ(seen.findings().size(), 1) << seen.err;
  EXPECT_EQ(seen.findings()[0]["rule"], "supported-call");
  EXPECT_EQ(watch(sanitized("call_newer_than_the_platform legal")).status, 0);
}

}  // namespace
}  // namespace cllife::watch
