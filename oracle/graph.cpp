// Places every unseen moment as early as it can go. The order holds if none is pushed past a moment that was seen.

#include <algorithm>
#include <optional>

#include "oracle/order.hpp"

namespace cllife {
namespace {

constexpr uint32_t none = UINT32_MAX;

class Graph {
 public:
  Graph(const History& history, const Order& order, Clauses clauses)
      : history_(history),
        order_(order),
        clauses_(clauses),
        flipped_(order.choices.size()),
        races_(!order.choices.empty()) {
    nodes_.reserve(order.constraints.size());
  }

  Solution solve() {
    constexpr int most_flips = 64;
    for (int flips = 0; flips <= most_flips; ++flips) {
      const std::vector<uint32_t> chain = contradiction();
      if (chain.empty()) return {Solution::Outcome::conforms};
      if (std::ranges::max(chain) < order_.constraints.size()) {
        Solution solution{Solution::Outcome::broken};
        for (uint32_t edge : chain) solution.core.constraints.push_back(constraint(edge));
        return solution;
      }
      const auto open = std::ranges::find_if(chain, [&](uint32_t edge) {
        return edge >= order_.constraints.size() && !flipped_[edge - order_.constraints.size()];
      });
      if (open == chain.end()) break;
      flipped_[*open - order_.constraints.size()] = true;
    }
    return {Solution::Outcome::unsettled};
  }

 private:
  struct Node {
    uint32_t after = 0;       ///< One more than the latest stamp that it must follow.
    uint32_t because = none;  ///< The edge that says so.
    uint32_t waiting = 0;     ///< Edges from unseen moments that have not been placed.
    uint32_t out = none;      ///< The first of its edges; `next_` has the others.
  };

  /// Edges are numbered through the constraints, and on through the choices.
  const Constraint& constraint(uint32_t edge) const {
    if (edge < order_.constraints.size()) return order_.constraints[edge];
    const size_t choice = edge - order_.constraints.size();
    return flipped_[choice] ? order_.choices[choice].otherwise : order_.choices[choice].likely;
  }

  bool active(uint32_t edge) const {
    return edge < order_.constraints.size() ? counts(clauses_, order_.constraints[edge])
                                            : counts(clauses_, order_.choices[edge - order_.constraints.size()]);
  }

  /// Nothing is both a command and an object with destructors, so an operation has the nodes of one or the other.
  uint32_t node(Moment moment) {
    const bool object = moment.stage() >= Stage::expires;
    const auto least = static_cast<uint32_t>(object ? Stage::expires : races_ ? Stage::placed : Stage::started);
    uint32_t& first = first_node_[moment.op()];
    if (first == none) {
      first = static_cast<uint32_t>(nodes_.size());
      const auto most = static_cast<uint32_t>(object ? Stage::deleted : Stage::completed);
      for (uint32_t stage = least; stage <= most; ++stage) nodes_.emplace_back();
    }
    return first + static_cast<uint32_t>(moment.stage()) - least;
  }

  /// What was not seen comes after the end of the trace, if at all.
  uint32_t after(Moment seen) const {
    return std::min(index(history_.stamp(seen)), index(history_.stamp(end_of_trace))) + 1;
  }

  /// Applies one edge, whose source lies just before stamp `earliest`. False if that is too late for its target.
  bool push(uint32_t edge, uint32_t earliest) {
    const Moment target = constraint(edge).second;
    if (target.observable()) return earliest <= index(history_.stamp(target));
    Node& to = nodes_[node(target)];
    if (earliest > to.after) {
      to.after = earliest;
      to.because = edge;
    }
    return true;
  }

  /// The edges of a chain that cannot hold, or none.
  std::vector<uint32_t> contradiction() {
    const auto edges = static_cast<uint32_t>(order_.constraints.size() + order_.choices.size());
    first_node_.assign(history_.ops().ops.size(), none);
    next_.assign(edges, none);
    nodes_.clear();
    for (uint32_t edge = 0; edge < edges; ++edge) {
      if (!active(edge)) continue;
      const auto [first, second, clause] = constraint(edge);
      if (first.observable()) {
        if (!push(edge, after(first))) return {edge};
        continue;
      }
      next_[edge] = std::exchange(nodes_[node(first)].out, edge);
      if (!second.observable()) ++nodes_[node(second)].waiting;
    }

    absl::InlinedVector<uint32_t, 32> ready;
    for (uint32_t start = 0; start < nodes_.size(); ++start) {
      if (nodes_[start].waiting == 0) ready.push_back(start);
      while (!ready.empty()) {
        const uint32_t from = ready.back();
        ready.pop_back();
        nodes_[from].waiting = none;
        for (uint32_t edge = nodes_[from].out; edge != none; edge = next_[edge]) {
          if (!push(edge, nodes_[from].after)) return chain_to(edge);
          const Moment target = constraint(edge).second;
          if (!target.observable() && --nodes_[node(target)].waiting == 0) ready.push_back(node(target));
        }
      }
    }
    return cycle();
  }

  std::vector<uint32_t> chain_to(uint32_t edge) {
    std::vector<uint32_t> chain{edge};
    while (!constraint(chain.back()).first.observable())
      chain.push_back(nodes_[node(constraint(chain.back()).first)].because);
    std::ranges::reverse(chain);
    return chain;
  }

  /// A cycle among the moments that could not be placed, each of which has a predecessor among them.
  std::vector<uint32_t> cycle() {
    uint32_t at = none;
    for (uint32_t from = 0; from < nodes_.size(); ++from) {
      if (nodes_[from].waiting == none) continue;
      at = from;
      for (uint32_t edge = nodes_[from].out; edge != none; edge = next_[edge]) {
        if (!constraint(edge).second.observable()) nodes_[node(constraint(edge).second)].because = edge;
      }
    }
    if (at == none) return {};
    const auto back = [&](uint32_t from) { return node(constraint(nodes_[from].because).first); };
    for (; nodes_[at].waiting != 0; at = back(at)) nodes_[at].waiting = 0;
    std::vector<uint32_t> chain{nodes_[at].because};
    for (uint32_t from = back(at); from != at; from = back(from)) chain.push_back(nodes_[from].because);
    std::ranges::reverse(chain);
    return chain;
  }

  const History& history_;
  const Order& order_;
  Clauses clauses_;
  std::vector<bool> flipped_;
  bool races_;  ///< Only calls that race have a moment at which they are placed.
  ById<uint32_t> first_node_;
  std::pmr::vector<Node> nodes_;
  std::pmr::vector<uint32_t> next_;
};

}  // namespace

Solution solve_by_graph(const History& history, const Order& order, Clauses clauses) {
  return Graph(history, order, clauses).solve();
}

}  // namespace cllife
