#include "report/c_variables.hpp"

#include <fmt/format.h>

namespace cllife {

std::string CVariables::state(std::string_view type, Id id, std::string_view what) {
  std::string name = fmt::format("{}_{}", c_.name(id), what);
  if (declarations_.emplace(name, fmt::format("static {} {};", type, name)).second)
    resets_ += fmt::format("  {} = 0;\n", name);
  return name;
}

std::string CVariables::answer(Id query) {
  constexpr std::array types{"cl_uint", "cl_int", "void*"};
  const bool handle = program_[query].call == Call::default_queue_again;
  return state(handle ? "void*" : types.at(static_cast<size_t>(answer_of(program_[query].form().call))), query,
               "answer");
}

std::string CVariables::declarations() const {
  std::string text;
  for (const auto& [name, declaration] : declarations_) text += declaration + "\n";
  return text.empty() ? text : text + "\n";
}

}  // namespace cllife
