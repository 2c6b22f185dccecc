#pragma once

#include <cstdint>

#include "model/id.hpp"

namespace cllife {

enum class Stage : uint8_t {
  // A trace shows these.
  entered,  ///< A call.
  returned,
  began,  ///< A callback.
  ended,
  end,  ///< The end of the trace.
  // It does not show these.
  placed,     ///< An enqueue takes effect.
  started,    ///< A command starts to run.
  finished,   ///< Its work is over.
  completed,  ///< Its event, or a user event, is complete or has failed.
  expires,    ///< Nothing keeps an object any more. Its destructors follow.
  deleted,
};

/// A stage in the life of one operation.
class Moment {
 public:
  constexpr Moment(Id op, Stage stage) : packed_(index(op) << 4 | static_cast<uint32_t>(stage)) {}
  constexpr Id op() const { return id_at(packed_ >> 4); }
  constexpr Stage stage() const { return static_cast<Stage>(packed_ & 15); }
  constexpr bool observable() const { return stage() <= Stage::end; }
  constexpr uint32_t key() const { return packed_; }
  constexpr bool operator==(const Moment&) const = default;

 private:
  uint32_t packed_;
};

constexpr Moment entered(Id call) { return {call, Stage::entered}; }
constexpr Moment returned(Id call) { return {call, Stage::returned}; }
constexpr Moment began(Id callback) { return {callback, Stage::began}; }
constexpr Moment ended(Id callback) { return {callback, Stage::ended}; }
constexpr Moment placed(Id command) { return {command, Stage::placed}; }
constexpr Moment started(Id command) { return {command, Stage::started}; }
constexpr Moment finished(Id command) { return {command, Stage::finished}; }
constexpr Moment completed(Id event) { return {event, Stage::completed}; }
constexpr Moment expires(Id object) { return {object, Stage::expires}; }
constexpr Moment deleted(Id object) { return {object, Stage::deleted}; }
inline constexpr Moment end_of_trace{Id{0}, Stage::end};

}  // namespace cllife
