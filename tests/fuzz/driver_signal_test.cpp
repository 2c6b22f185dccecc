#include "fuzz/driver_signal.hpp"

#include "campaign/campaign.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

TEST(DriverSignal, KeepsTheShortestProgramForEachSignal) {
  const Shared<DriverSignal> signal;
  EXPECT_EQ(signal->add(std::array<Signal, 2>{3, place_count}, "two\nlines\n"), 3);
  EXPECT_EQ(signal->add(std::array<Signal, 1>{3}, "as\nmany\n"), std::nullopt);
  EXPECT_EQ(signal->add(std::array<Signal, 1>{place_count}, "one line of more bytes\n"), std::nullopt);
  EXPECT_EQ(signal->program(3), "two\nlines\n");
  EXPECT_EQ(signal->program(place_count), "one line of more bytes\n");
  EXPECT_EQ(signal->edges(), 1);
}

TEST(DriverSignal, DoesNotCountWhatAnEarlierRunReached) {
  const Shared<DriverSignal> signal;
  signal->restore(place_count, "earlier");
  EXPECT_EQ(signal->edges(), 0);
  EXPECT_EQ(signal->add(std::array<Signal, 1>{place_count}, "today's"), std::nullopt);
  EXPECT_EQ(signal->edges(), 1);
}

TEST(RareParents, FavourRareSignalUntilItHasHadItsShare) {
  const Shared<DriverSignal> signal;
  for (int run = 0; run < 1000; ++run) signal->add(std::array<Signal, 1>{1}, "common");
  signal->add(std::array<Signal, 1>{2}, "rare");
  RareParents parents(*signal);
  Random random(1);
  const auto rare_among = [&](int picks) {
    return std::ranges::count_if(std::views::iota(0, picks),
                                 [&](int) { return parents.pick(random).program == "rare"; });
  };
  EXPECT_GT(rare_among(300), 190);
  rare_among(20'000);
  EXPECT_LT(rare_among(1000), 650);
}

TEST(DriverSignal, OfAnInstrumentedDriverIsSavedAndReportedByFile) {
  const Scratch scratch;
  const Summary summary =
      run_campaign(choose_driver(INSTRUMENTED_DRIVER), {.out = scratch / "out", .seconds = 600, .programs = 500});
  EXPECT_GT(summary.totals.edges, 500);
  EXPECT_EQ(summary.totals.progress.back().edges, summary.totals.edges);
  const auto& files = summary.totals.edges_by_file;
  const auto queues = std::ranges::find_if(files, [](const auto& file) { return file.first.ends_with("/queue.cpp"); });
  ASSERT_NE(queues, files.end());
  EXPECT_GT(queues->second.first, 0);
  EXPECT_LT(queues->second.first, queues->second.second);
  EXPECT_THAT(read_file(scratch / "out/report.html"), HasSubstr("queue.cpp"));
}

}  // namespace
}  // namespace cllife
