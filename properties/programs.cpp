#include "properties/programs.hpp"

#include "minimize/shrink.hpp"
#include "model/text.hpp"

namespace cllife {

rc::Gen<uint64_t> seeds() {
  return rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()));
}

rc::Gen<Program> programs(Support support, Avoidance avoidance) {
  const auto avoided = std::make_shared<Filter>(std::move(avoidance));
  const auto made = rc::gen::map(seeds(), [=](uint64_t seed) {
    Random random(seed);
    avoided->draw(random);
    return generate(random, support, avoided.get()).written();
  });
  return rc::gen::shrink(made, [=](const Program& program) {
    const auto kept = std::make_shared<const Program>(program);
    return rc::seq::mapMaybe(rc::seq::fromContainer(shrinks(*kept, support)),
                             [kept, avoided](const Shrink& step) -> rc::Maybe<Program> {
                               const std::optional<Machine> smaller = step();
                               if (!smaller || contains_any(smaller->program(), avoided->avoidance().shapes))
                                 return rc::Nothing;
                               return smaller->written();
                             });
  });
}

void showValue(const Program& program, std::ostream& out) { out << to_text(program); }

}  // namespace cllife
