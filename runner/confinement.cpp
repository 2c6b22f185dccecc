#include "runner/confinement.hpp"

#include <unistd.h>

#include <filesystem>
#include <vector>

namespace cllife {
namespace {

constexpr sched_param no_priority{};

std::vector<pid_t> threads() {
  std::vector<pid_t> all;
  std::error_code gone;
  for (std::filesystem::directory_iterator task("/proc/self/task", gone), end; !gone && task != end;
       task.increment(gone))
    all.push_back(std::stoi(task->path().filename()));
  return all;
}

}  // namespace

cpu_set_t allowed_processors() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return allowed;
}

Confinement::Confinement(int processor) {
  cpu_set_t one{};
  CPU_SET(processor, &one);
  for (pid_t thread : threads()) {
    Setting setting{{}, sched_getscheduler(thread)};
    if (sched_getaffinity(thread, sizeof setting.processors, &setting.processors) != 0) continue;
    before_[thread] = setting;
    if (sched_setaffinity(thread, sizeof one, &one) != 0) continue;
    holds_ |= thread == gettid();
    if (setting.policy == SCHED_OTHER) sched_setscheduler(thread, SCHED_BATCH, &no_priority);
  }
}

Confinement::~Confinement() {
  const auto own = before_.find(gettid());
  if (own == before_.end()) return;
  for (pid_t thread : threads()) {
    // A thread that has started meanwhile was born confined.
    const auto known = before_.find(thread);
    const Setting& setting = (known != before_.end() ? known : own)->second;
    sched_setaffinity(thread, sizeof setting.processors, &setting.processors);
    if (setting.policy == SCHED_OTHER) sched_setscheduler(thread, SCHED_OTHER, &no_priority);
  }
}

}  // namespace cllife
