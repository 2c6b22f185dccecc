#include "report/c_calls.hpp"

#include <fmt/format.h>

#include "model/payload.hpp"

namespace cllife {
namespace {

std::string flags(const Op& op, std::string base, std::initializer_list<std::pair<Option, std::string_view>> choices) {
  for (const auto& [option, flag] : choices) {
    if (op.has(option)) base.append(base.empty() ? "" : " | ").append(flag);
  }
  return base.empty() ? "0" : base;
}

std::string queue_flags(const Op& op) {
  const std::string on_device = "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE";
  if (op.call == Call::default_queue_again) return on_device + " | CL_QUEUE_ON_DEVICE_DEFAULT";
  return flags(op, op.call == Call::device_queue ? on_device : "",
               {{Option::as_default, "CL_QUEUE_ON_DEVICE_DEFAULT"},
                {Option::out_of_order, "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"},
                {Option::profiling, "CL_QUEUE_PROFILING_ENABLE"}});
}

}  // namespace

CCalls::CCalls(const Program& program, bool marks_data)
    : program_(program), names_(names_of(Listing{program.ops, {}})), marks_data_(marks_data) {}

std::string CCalls::callback_name(Id id) const {
  const Op& op = program_[id];
  if (op.call == Call::thread || op.call == Call::at_exit) return fmt::format("{}_{}", op.row().verb, names_[id]);
  return op.kind() == Kind::none && !op.is(Trait::command) ? names_[id] : names_[id] + "_callback";
}

std::string CCalls::host_name(Id id) const {
  const Op& op = program_[id];
  if (op.options.meets({Option::use_host_ptr, Option::copy_host_ptr})) return names_[id] + "_host";
  return op.row().c.find("$data") != std::string_view::npos ? names_[id] + "_data" : "";
}

std::string CCalls::user_data(Id id) const {
  const bool marked = marks_data_ && program_[id].row().c.find("$user_data") != std::string_view::npos;
  return marked ? "(void*)" + callback_name(id) : "";
}

bool CCalls::sets_err(Id id) const {
  return program_[id].row().c.find("$err") != std::string_view::npos && !program_[id].has(Option::no_errcode);
}

std::string CCalls::event_list(const Op& op) const {
  if (op.waits.empty()) return "0, NULL";
  if (op.waits.size() == 1) return "1, &" + names_[op.waits.front()];
  std::vector<std::string> events;
  for (Id event : op.waits) events.push_back(names_[event]);
  return fmt::format("{}, (cl_event[]){{{}}}", events.size(), fmt::join(events, ", "));
}

std::string CCalls::word(Id id, std::string_view word) const {
  const Op& op = program_[id];
  const std::string& self = names_[id];
  const Id device = program_.device(id);
  std::string device_name = device == Id::none ? "device" : names_[device];
  if (word.size() == 1) return names_[op.args[static_cast<size_t>(word[0] - '0')]];
  if (word == "self") return self;
  if (word == "device") return device_name;
  if (word == "err") return sets_err(id) ? "&err" : "NULL";
  if (word == "callback") return op.intent() == Intent::none ? "NULL" : callback_name(id);
  if (word == "user_data") return user_data(id).empty() ? "NULL" : user_data(id);
  if (word == "list") return event_list(op);
  if (word == "events") return event_list(op) + (op.has(Option::event) ? ", &" + self : ", NULL");
  if (word == "blocking") return op.has(Option::blocking) ? "CL_TRUE" : "CL_FALSE";
  if (word == "data" || word == "host_ptr") return host_name(id).empty() ? "NULL" : host_name(id);
  if (word == "answer")
    return fmt::format("{}, sizeof {}_answer, &{}_answer, NULL", query_name(op.call, program_.kind(op.args[0])).name,
                       self, self);
  if (word == "queue_flags") return queue_flags(op);
  if (word == "queue_properties")
    return queue_flags(op) == "0"
               ? "NULL"
               : fmt::format("(cl_queue_properties[]){{CL_QUEUE_PROPERTIES, {}, 0}}", queue_flags(op));
  if (word == "mem_flags") {
    return flags(op, "CL_MEM_READ_WRITE",
                 {{Option::use_host_ptr, "CL_MEM_USE_HOST_PTR"},
                  {Option::copy_host_ptr, "CL_MEM_COPY_HOST_PTR"},
                  {Option::alloc_host_ptr, "CL_MEM_ALLOC_HOST_PTR"}});
  }
  if (word == "map_flags") return flags(op, "CL_MAP_READ", {{Option::for_writing, "CL_MAP_WRITE"}});
  if (word == "migrate_flags") return flags(op, "", {{Option::to_host, "CL_MIGRATE_MEM_OBJECT_HOST"}});
  if (word == "region")
    return fmt::format("&(cl_buffer_region){{{}, SIZE}}", op.has(Option::upper) ? "BUFFER_SIZE / 2" : "0");
  if (word == "format") return "&(cl_image_format){CL_RGBA, CL_UNSIGNED_INT32}";
  if (word == "box") return "(size_t[]){0, 0, 0}, (size_t[]){4, 1, 1}";
  if (word == "source")
    return op.options.meets({Option::broken, Option::unresolved}) ? "&" + self + "_source" : "&source";
  if (word == "kernel_name") return fmt::format("\"{}\"", payload::kernel(op.options).name);
  if (word == "mapping") return fmt::format("{}, {}_mapped", names_[program_[op.args[1]].args[1]], names_[op.args[1]]);
  if (word == "pointers") return fmt::format("(void*[]){{{}}}", names_[op.args[1]]);
  if (word == "partition") {
    return fmt::format(
        "(cl_device_partition_property[]){{CL_DEVICE_PARTITION_BY_COUNTS, {}, CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, "
        "0}}",
        op.has(Option::wide) ? fmt::format("device_number({}, CL_DEVICE_MAX_COMPUTE_UNITS)", device_name) : "1");
  }
  if (word == "native_arguments") {
    if (op.args[1] == Id::none) return fmt::format("&{0}_block, sizeof {0}_block, 0, NULL, NULL", self);
    return fmt::format("&{0}_block, sizeof {0}_block, 1, &{1}, (const void*[]){{&{0}_block}}", self,
                       names_[op.args[1]]);
  }
  if (word != "context_properties") throw std::logic_error(fmt::format("the call table has an unknown word ${}", word));
  if (!op.options.meets({Option::terminable, Option::printf})) return "NULL";
  return fmt::format("(cl_context_properties[]){{CL_CONTEXT_PLATFORM, (cl_context_properties)platform, {}{}0}}",
                     op.has(Option::terminable) ? "CL_CONTEXT_TERMINATE_KHR, CL_TRUE, " : "",
                     op.has(Option::printf) ? "CL_PRINTF_CALLBACK_ARM, (cl_context_properties)on_printf, " : "");
}

std::string CCalls::expression(Id id) const {
  const std::string function = program_.function(id);
  const bool extension = function.ends_with("KHR") || function.ends_with("ARM") || function.ends_with("APPLE");
  std::string text = extension ? fmt::format("EXTENSION({})", function) : function;
  std::string_view rest = program_[id].row().c;
  rest.remove_prefix(rest.find('('));
  for (size_t sign = rest.find('$'); sign != std::string_view::npos; sign = rest.find('$')) {
    const size_t end = rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_012", sign + 1);
    text.append(rest.substr(0, sign)).append(word(id, rest.substr(sign + 1, end - sign - 1)));
    rest.remove_prefix(end);
  }
  return text.append(rest);
}

}  // namespace cllife
