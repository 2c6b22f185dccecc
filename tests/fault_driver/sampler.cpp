#include <list>

#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

void apply_property(Sampler& sampler, cl_sampler_properties name, cl_sampler_properties value) {
  const auto within = [value](cl_uint first, cl_uint last) -> cl_uint {
    check(value >= first && value <= last, CL_INVALID_VALUE);
    return value;
  };
  switch (name) {
    case CL_SAMPLER_NORMALIZED_COORDS: sampler.normalized = within(CL_FALSE, CL_TRUE); break;
    case CL_SAMPLER_ADDRESSING_MODE: sampler.addressing = within(CL_ADDRESS_NONE, CL_ADDRESS_MIRRORED_REPEAT); break;
    case CL_SAMPLER_FILTER_MODE: sampler.filter = within(CL_FILTER_NEAREST, CL_FILTER_LINEAR); break;
    default: throw Error{CL_INVALID_VALUE};
  }
}

// The heap grows with each sampler, until the cache is full.
void cache_state() {
  static auto& cache = *new std::list<int>;
  cache.push_back(0);
  if (cache.size() > settings().cache) cache.pop_front();
}

cl_sampler create(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
  cache_state();
  const Ref<Sampler> sampler = make<Sampler>(get<Context>(context));
  apply_property(*sampler, CL_SAMPLER_NORMALIZED_COORDS, normalized);
  apply_property(*sampler, CL_SAMPLER_ADDRESSING_MODE, addressing);
  apply_property(*sampler, CL_SAMPLER_FILTER_MODE, filter);
  return publish(sampler);
}

cl_sampler create_from_list(cl_context context, const cl_sampler_properties* list) {
  if (fault("driver-frees-memory")) [[maybe_unused]]
    void* volatile lost = std::malloc(48);
  const Ref<Sampler> sampler = make<Sampler>(get<Context>(context));
  sampler->properties =
      read_properties(list, CL_INVALID_VALUE, [&](auto name, auto value) { apply_property(*sampler, name, value); });
  return publish(sampler);
}

void info(cl_sampler handle, cl_sampler_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Sampler> sampler = get<Sampler>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return reply.value(reported_count(*sampler));
    case CL_SAMPLER_CONTEXT: return reply.value(queried_handle(sampler->context));
    case CL_SAMPLER_NORMALIZED_COORDS: return reply.value(sampler->normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return reply.value(sampler->addressing);
    case CL_SAMPLER_FILTER_MODE: return reply.value(sampler->filter);
    case CL_SAMPLER_PROPERTIES: return reply.list(sampler->properties, 30);
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

void add_sampler_calls(Api& api) {
  CLLIFE_CORE(clCreateSampler, create, 10, "images");
  CLLIFE_CORE(clCreateSamplerWithProperties, create_from_list, 20, "images");
  CLLIFE_CORE(clRetainSampler, retain<Sampler>);
  CLLIFE_CORE(clReleaseSampler, release<Sampler>);
  CLLIFE_CORE(clGetSamplerInfo, info);
}

}  // namespace cllife::fault_driver
