#include "runner/confinement.hpp"

#include <future>
#include <thread>

#include "tests/helpers.hpp"

namespace cllife {
namespace {

/// How many processors a thread may use, and its policy.
std::pair<int, int> setting_of(pid_t thread) {
  cpu_set_t processors{};
  sched_getaffinity(thread, sizeof processors, &processors);
  return {CPU_COUNT(&processors), sched_getscheduler(thread)};
}

/// A thread that sleeps for as long as this exists.
class Sleeper {
 public:
  Sleeper()
      : thread_([this, end = end_.get_future()] {
          id_.set_value(gettid());
          end.wait();
        }) {}
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;
  ~Sleeper() { end_.set_value(); }
  pid_t id() { return id_.get_future().get(); }

 private:
  std::promise<void> end_;
  std::promise<pid_t> id_;
  std::jthread thread_;
};

TEST(Confinement, HoldsForEveryThreadAndLeavesEachAsItWas) {
  const auto before = setting_of(0);
  Sleeper pinned;
  const pid_t older = pinned.id();
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(older, sizeof one, &one);

  std::optional<Confinement> confinement(std::in_place, sched_getcpu());
  Sleeper born_confined;
  const pid_t newer = born_confined.id();
  const int confined = before.second == SCHED_OTHER ? SCHED_BATCH : before.second;
  for (pid_t thread : {0, older, newer}) EXPECT_EQ(setting_of(thread), std::pair(1, confined));

  confinement.reset();
  EXPECT_EQ(setting_of(0), before);
  EXPECT_EQ(setting_of(newer), before);
  EXPECT_EQ(setting_of(older), std::pair(1, before.second));
}

}  // namespace
}  // namespace cllife
