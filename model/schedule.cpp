#include "model/schedule.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>

#include "model/error.hpp"

namespace cllife {
namespace {

constexpr auto sort_words = std::to_array<std::string_view>({"any", "parallel", "host_first"});

/// Removes `key` and the number after it from the start of `text`.
bool take(std::string_view& text, std::string_view key, auto& number) {
  if (!text.starts_with(key)) return false;
  const auto [end, error] = std::from_chars(text.begin() + key.size(), text.end(), number);
  text = {end, text.end()};
  return error == std::errc();
}

}  // namespace

std::string to_text(Schedule schedule) {
  if (schedule.sort != Schedule::seeded) return std::string(sort_words.at(schedule.sort));
  return fmt::format("seed={} one_in={}", schedule.seed, schedule.one_in);
}

Schedule parse_schedule(std::string_view text, uint32_t line) {
  for (Schedule::Sort sort : {Schedule::any, Schedule::parallel, Schedule::host_first}) {
    if (text == sort_words.at(sort)) return sort;
  }
  Schedule schedule(0, 0);
  if (!take(text, "seed=", schedule.seed) || !take(text, " one_in=", schedule.one_in) || !text.empty()) {
    throw InputError("a schedule is 'parallel', 'host_first' or 'seed=N one_in=M', with N below 2^32 and M below 2^16",
                     line);
  }
  return schedule;
}

}  // namespace cllife
