#pragma once

#include <list>
#include <string>
#include <vector>

#include "oracle/finding.hpp"
#include "oracle/order.hpp"

namespace cllife {

/// Words for the operations of one program or trace.
class Explainer {
 public:
  explicit Explainer(const Listing& listing) : listing_(listing) {}

  const std::string& name(Id id) const;
  /// As in "clReleaseMemObject(buf)".
  std::string call(Id id) const;
  /// As in "destructor cb of buf".
  std::string callback(Id id) const;
  /// As in "destructor cb begins".
  std::string moment(Moment moment) const;
  /// As in "line 4"; empty where it is not known.
  std::string place(Id id) const;

  /// The rule's sentence, with its citation.
  static Reason rule(Rule rule, std::string text, bool inferred = false);
  /// The constraints of a core, each following on the one before where they can.
  std::vector<Reason> chain(const Order& core) const;

 private:
  std::string sentence(const Constraint& constraint) const;

  const Listing& listing_;
  mutable ById<std::string> names_;
  mutable std::list<std::string> spare_;  ///< Names made one by one, for a long trace.
};

/// The clause that a core is reported under.
Clause blame(const Order& core);
bool rests_on_inference(const Order& core);

}  // namespace cllife
