#include "model/id_set.hpp"

#include <set>

#include "fuzz/random.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

using Plain = std::set<Id>;

Plain members(const IdSet& set) {
  Plain found;
  for (Id id : set) found.insert(id);
  return found;
}

/// Some are small enough to be held in place, and some are not.
std::pair<IdSet, Plain> random_set(Random& random) {
  const size_t bound = random.pick(std::array<size_t, 4>{4, 128, 130, 700});
  std::pair<IdSet, Plain> both;
  for (size_t count = random.below(60); count > 0; --count) {
    const Id added = id_at(random.below(bound));
    const Id removed = id_at(random.below(bound));
    both.first.add(added);
    both.second.insert(added);
    both.first.remove(removed);
    both.second.erase(removed);
  }
  return both;
}

TEST(IdSet, AgreesWithAnOrderedSet) {
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    const auto [left, plain_left] = random_set(random);
    const auto [right, plain_right] = random_set(random);
    Plain either;
    Plain both;
    Plain only_left;
    std::ranges::set_union(plain_left, plain_right, std::inserter(either, either.end()));
    std::ranges::set_intersection(plain_left, plain_right, std::inserter(both, both.end()));
    std::ranges::set_difference(plain_left, plain_right, std::inserter(only_left, only_left.end()));
    ASSERT_EQ(members(left | right), either);
    ASSERT_EQ(members(left & right), both);
    ASSERT_EQ(members(left - right), only_left);
    ASSERT_EQ(right.covers(left), only_left.empty());
    ASSERT_TRUE(std::ranges::equal(left.descending(), plain_left | std::views::reverse));
    ASSERT_FALSE(left.has(Id::none));
    IdSet copy = left;
    copy = right;
    ASSERT_EQ(members(copy), plain_right);
  }
}

}  // namespace
}  // namespace cllife
