#pragma once

#include <optional>
#include <string>
#include <vector>

#include "litmus/survey.hpp"

namespace cllife {

/// Rules and open questions against drivers.
struct Comparison {
  struct Row {
    Rule rule;
    std::string program;                               ///< Empty in a rule's row, which sums up all its programs.
    std::string model;                                 ///< What the model allows.
    std::vector<std::vector<std::string>> cells = {};  ///< For each driver, a line for each thing seen.
    std::vector<bool> fails = {};
  };
  std::vector<std::string> drivers;
  std::vector<Row> rules = {};
  std::vector<Row> questions = {};
};

Comparison compare(const std::vector<Litmus>& suite, const std::vector<Survey>& surveys);

std::string to_terminal(const Comparison& table);
std::string to_markdown(const Comparison& table);
std::string to_html(const Comparison& table);

/// A C program that prints what a litmus program about an open question sees.
std::string question_program(const Litmus& litmus, Rule question);
/// An issue for the specification's tracker: the question, the table of drivers and the programs.
std::string question_issue(Rule question, const std::vector<Litmus>& suite, const Comparison& table);

}  // namespace cllife
