#include <fmt/format.h>

#include <map>

#include "oracle/explain.hpp"
#include "report/documents.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

constexpr int left = 96;
constexpr int step = 17;
constexpr int top = 190;  // Room for slanted labels.
constexpr int lane_height = 34;
constexpr int bar_height = 18;
constexpr uint32_t most_records = 400;

class Timeline {
 public:
  explicit Timeline(const Reproducer& item) : item_(item), history_(item.trace), say_(item.trace) {
    const auto size = static_cast<uint32_t>(item.trace.records.size());
    end_ = std::min(size, std::max(std::min(index(item.finding.stamp), size) + most_records / 4, most_records));
    first_ = end_ > most_records ? end_ - most_records : 0;
  }

  std::string draw() {
    lanes_[0];
    for (uint32_t position = first_; position < end_; ++position) lanes_[item_.trace.records[position].thread];
    int y = top;
    for (auto& [thread, lane] : lanes_) {
      lane.y = std::exchange(y, y + lane_height);
      row(thread == 0 ? "main thread" : fmt::format("thread {}", thread), lane.y + 17);
      svg_ += fmt::format(R"(<line class="lane" x1="{0}" x2="{1}" y1="{2}" y2="{2}"/>)", left, x(Stamp::never),
                          lane.y + 13);
    }
    for (uint32_t position = first_; position < end_; ++position) activity(Stamp{position});
    for (Id id : item_.trace.ids()) {
      if (item_.trace.kind(id) != Kind::none && history_.succeeded(id)) life(id, std::exchange(y, y + bar_height));
    }
    const int marks = offence(y);
    const int width = std::max(x(Stamp::never) + 200, 760);
    return fmt::format(R"(<svg class="timeline" role="img" aria-label="timeline" width="{}" height="{}">{}</svg>)",
                       width, y + 20 + 16 * marks, svg_);
  }

 private:
  struct Lane {
    int y = 0;
    int depth = 0;
  };

  int x(Stamp stamp) const {
    return left + step * static_cast<int>(std::clamp(index(stamp), first_, end_) - first_) + 8;
  }

  void row(const std::string& title, int y) {
    svg_ += fmt::format(R"(<text x="{}" y="{}" text-anchor="end">{}</text>)", left - 6, y, escape::markup(title));
  }

  void activity(Stamp now) {
    const Record& record = history_.record(now);
    Lane& lane = lanes_[record.thread];
    const Op& op = item_.trace[record.op];
    if (record.tag == Tag::data || op.call == Call::thread) return;
    if (record.tag == Tag::ret || record.tag == Tag::callback_end) {
      lane.depth = std::max(lane.depth - 1, 0);
      return;
    }
    const bool call = record.tag == Tag::call;
    const Stamp until = call ? history_[record.op].returned : std::max(history_[record.op].ended, now);
    const std::string label = escape::markup(call ? say_.call(record.op) : say_.moment(began(record.op)));
    const int inset = std::min(3 * lane.depth++, 9);
    svg_ +=
        fmt::format(R"(<line class="guide" x1="{0}" x2="{0}" y1="{1}" y2="{2}"/>)"
                    R"x(<text class="{3}" transform="translate({0},{4}) rotate(-40)">{5}</text>)x"
                    R"(<rect class="{3}" x="{0}" y="{6}" width="{7}" height="{8}" rx="3"><title>{5}</title></rect>)",
                    x(now), top - 6, lane.y,
                    op.clean_up ? "clean"
                    : call      ? "call"
                                : "callback",
                    top - 9, label, lane.y + inset, std::max(x(until) - x(now), 4), 26 - 2 * inset);
  }

  void life(Id object, int y) {
    row(say_.name(object), y + 11);
    const int from = x(history_[object].returned);
    svg_ += fmt::format(
        R"(<rect class="life" x="{}" y="{}" width="{}" height="8" rx="4"><title>{} is owned</title></rect>)", from,
        y + 3, std::max(x(history_[object].dropped) - from, 3), escape::markup(say_.name(object)));
  }

  /// Marks the moments of the evidence, or else where the fault showed. Gives how many there are.
  int offence(int bottom) {
    std::map<Stamp, std::string> marks;
    for (const Evidence& fact : item_.finding.evidence) {
      for (const Term& term : {fact.left, fact.right}) {
        if (term.of == Term::Of::moment)
          marks[history_.stamp({term.op, term.stage})] = say_.moment({term.op, term.stage});
      }
    }
    if (marks.empty()) marks[item_.finding.stamp] = item_.finding.observed;
    int count = 0;
    for (const auto& [stamp, text] : marks) {
      const int y = bottom + 16 * ++count;
      svg_ += fmt::format(
          R"(<line class="offence" x1="{0}" x2="{0}" y1="{1}" y2="{2}"/><text class="offence" x="{3}" y="{2}" text-anchor="{4}">{5}{6}</text>)",
          x(stamp), top - 4, y, x(stamp) + (x(stamp) > 420 ? -5 : 5), x(stamp) > 420 ? "end" : "start",
          marks.size() > 1 ? fmt::format("{}. ", count) : "", escape::markup(text.substr(0, 72)));
    }
    return count;
  }

  const Reproducer& item_;
  History history_;
  Explainer say_;
  uint32_t first_;
  uint32_t end_;
  std::map<uint32_t, Lane> lanes_;
  std::string svg_;
};

}  // namespace

std::string to_timeline(const Reproducer& item) { return Timeline(item).draw(); }

}  // namespace cllife
