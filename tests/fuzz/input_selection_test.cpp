#include "fuzz/input_selection.hpp"

#include "tests/helpers.hpp"

namespace cllife {
namespace {

TEST(InputSelection, MakesMostProgramsOfThreadsOnlyInASearchForRaces) {
  const auto with_threads = [](bool races) {
    const Shared<SharedStatistics> statistics;
    InputSelection selection(Support::everything(), parse_avoidance(to_text(Avoidance{.focus = {{}, {}, races}}), {}),
                             *statistics);
    Random random(1);
    return std::ranges::count_if(std::views::iota(0, 200),
                                 [&](int) { return selection.next(random, {}).program().has(Call::thread); });
  };
  EXPECT_LT(with_threads(false), 100);
  EXPECT_GT(with_threads(true), 100);
}

}  // namespace
}  // namespace cllife
