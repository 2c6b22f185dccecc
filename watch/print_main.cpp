// cllife-print [SUPPRESSIONS [VERDICT]] < LOG: what the layer starts to show its findings when it runs without
// `cllife watch`, and to ask whether to stop at them. It exits 1 if one has that verdict or a stronger.

#include <iostream>
#include <iterator>

#include "support/escape.hpp"
#include "watch/collector.hpp"
#include "watch/render.hpp"

int main(int argc, char** argv) {
  using namespace cllife::watch;
  Suppressions suppressions;
  try {
    if (argc > 1 && *argv[1] != '\0') suppressions = Suppressions::read(argv[1]);
  } catch (const std::exception& error) {
    std::cerr << "cllife: " << cllife::escape::line(error.what()) << '\n';
  }
  Collector collector(std::move(suppressions));
  collector.feed(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  for (const Finding& finding : collector.findings()) std::cerr << to_text(finding);
  return argc > 2 && any_reaches(collector.findings(), argv[2]) ? 1 : 0;
}
