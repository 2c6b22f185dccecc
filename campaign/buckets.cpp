#include "campaign/buckets.hpp"

#include "minimize/shrink.hpp"
#include "minimize/signature.hpp"

namespace cllife {
namespace {

/// The greater makes the better report: it shows at all, shows every time, and is short.
std::tuple<bool, bool, int64_t> quality(const Reproducer& item) {
  return {item.hits != 0, !item.flaky(),
          -static_cast<int64_t>(complexity(item.shapes.empty() ? item.plan.program() : item.shapes.front()))};
}

}  // namespace

Bucket bucket_of(Confirmed confirmed) {
  Bucket bucket{.name = "", .item = std::move(confirmed.item), .diagnostics = std::move(confirmed.diagnostics)};
  bucket.signature = signature_of(bucket.item);
  bucket.name = name_for(bucket.item.finding.rule, bucket.signature);
  bucket.title = title_of(bucket.item);
  return bucket;
}

std::string unused_name(std::string name, const std::vector<Bucket>& buckets) {
  while (std::ranges::contains(buckets, name, &Bucket::name)) name += "x";
  return name;
}

bool add_shape(Reproducer& item, const Program& shape) {
  constexpr size_t most = 200;
  if (item.shapes.size() >= most || std::ranges::contains(item.shapes, shape)) return false;
  item.shapes.push_back(shape);
  return true;
}

bool absorb(Bucket& kept, Bucket other, bool replace) {
  replace |= quality(other.item) > quality(kept.item);
  if (replace) {
    std::swap(kept.item, other.item);
    kept.title = other.title;
    kept.diagnostics = other.diagnostics;
  }
  if (other.item.hits == 0) return replace;
  for (const Program& shape : other.item.shapes) add_shape(kept.item, shape);
  return replace;
}

}  // namespace cllife
