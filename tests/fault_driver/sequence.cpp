#include "tests/fault_driver/sequence.hpp"

#include <utility>

#include "tests/fault_driver/settings.hpp"

namespace cllife::fault_driver {
namespace {

constexpr auto sequence = std::to_array<std::string_view>({"clCreateBuffer", "clRetainMemObject", "clFlush",
                                                           "clCreateUserEvent", "clEnqueueBarrierWithWaitList",
                                                           "clRetainEvent", "clSetUserEventStatus", "clFinish"});

volatile size_t matched = 0;

// A function for each step, so that each is an edge of its own.
template <size_t step>
[[gnu::noinline]] void reach() {
  matched = step;
  if (step == sequence.size()) crash();
}

}  // namespace

void follow_sequence(std::string_view call) {
  if (!fault("crash/eight-calls")) return;
  static constexpr auto steps = []<size_t... step>(std::index_sequence<step...> /*all*/) {
    return std::array{&reach<step>...};
  }(std::make_index_sequence<sequence.size() + 1>());
  steps.at(call == sequence.at(matched) ? matched + 1 : static_cast<size_t>(call == sequence.front()))();
}

}  // namespace cllife::fault_driver
