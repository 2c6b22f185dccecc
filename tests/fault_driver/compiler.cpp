#include "tests/fault_driver/compiler.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <sstream>
#include <vector>

namespace cllife::fault_driver {
namespace {

using enum Parameter::Type;
constexpr Parameter words{data, "uint*", "data"};
constexpr std::array bump_parameters{words};
constexpr std::array add_parameters{words, Parameter{scalar, "uint", "step"}};
constexpr std::array sample_parameters{words, Parameter{image, "image2d_t", "image"},
                                       Parameter{sampler, "sampler_t", "sampler"}};
constexpr std::array stage_parameters{words, Parameter{constant_data, "uint*", "extra"},
                                      Parameter{local, "uint*", "scratch"}};

constexpr std::string_view binary_prefix = "cllife binary";
constexpr size_t binary_size = binary_prefix.size() + 4;

bool has_word(std::string_view text, std::string_view word) {
  const auto joins = [text](size_t at) {
    return at < text.size() && (text[at] == '_' || std::isalnum(static_cast<unsigned char>(text[at])) != 0);
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (!joins(at - 1) && !joins(at + word.size())) return true;
  }
  return false;
}

// Appends each header that is included, once; with none given, a directive under "#ifdef HEADER" is passed over.
// Returns whether all were there.
bool include_headers(std::string& source, Headers headers) {
  constexpr std::string_view directive = "#include";
  for (size_t at = source.find(directive); at != std::string::npos; at = source.find(directive, at + 1)) {
    if (headers.empty() && std::string_view(source).substr(0, at).ends_with("#ifdef HEADER\n")) continue;
    const size_t open = source.find_first_of("\"<", at);
    if (open == std::string::npos) return false;
    const auto header = headers.find(source.substr(open + 1, source.find_first_of("\">", open + 1) - open - 1));
    if (header == headers.end()) return false;
    source.append("\n").append(header->second);
    header->second.clear();
  }
  return true;
}

std::vector<std::uint32_t> spirv_words(std::string_view il) {
  std::vector<std::uint32_t> all(il.size() / sizeof(std::uint32_t));
  if (!all.empty()) std::memcpy(all.data(), il.data(), all.size() * sizeof(std::uint32_t));
  return all;
}

}  // namespace

constexpr std::array<Signature, 8> signatures{{
    {Routine::bump, "bump", bump_parameters},
    {Routine::slow_bump, "slow_bump", bump_parameters},
    {Routine::add, "add", add_parameters},
    {Routine::sample, "sample", sample_parameters},
    {Routine::speak, "speak", {}},
    {Routine::stage, "stage", stage_parameters},
    {Routine::idle, "cllife.idle", {}, true},
    {Routine::rest, "cllife.rest", {}, true},
}};

Routines built_in_routines() { return only(Routine::idle) | only(Routine::rest); }

const Signature* find_kernel(Routines routines, std::string_view name) {
  const auto found = std::ranges::find(signatures, name, &Signature::name);
  return found != signatures.end() && (routines & only(found->routine)) != 0 ? &*found : nullptr;
}

std::string kernel_names(Routines routines) {
  std::string names;
  for (const Signature& signature : signatures) {
    if ((routines & only(signature.routine)) != 0) names.append(names.empty() ? "" : ";").append(signature.name);
  }
  return names;
}

std::optional<Module> compile_source(std::string source, const Headers& headers) {
  if (!include_headers(source, headers) || source.contains("#error")) return std::nullopt;
  Module module{CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, 0, source.contains("missing("),
                source.contains("missing(void) {")};
  for (const Signature& signature : signatures) {
    if (!signature.built_in && has_word(source, signature.name)) module.routines |= only(signature.routine);
  }
  return module;
}

std::optional<Module> link_modules(std::span<const Module> inputs, cl_program_binary_type product) {
  Module linked{product};
  for (const Module& input : inputs) {
    const bool defined_twice =
        (linked.routines & input.routines) != 0 || (linked.defines_missing && input.defines_missing);
    if (defined_twice) return std::nullopt;
    linked.routines |= input.routines;
    linked.calls_missing |= input.calls_missing;
    linked.defines_missing |= input.defines_missing;
  }
  if (product == CL_PROGRAM_BINARY_TYPE_EXECUTABLE && linked.calls_missing && !linked.defines_missing)
    return std::nullopt;
  return linked;
}

std::optional<Module> load_binary(std::string_view binary) {
  if (binary.size() != binary_size || !binary.starts_with(binary_prefix)) return std::nullopt;
  const auto field = [binary](size_t index) {
    return static_cast<unsigned char>(binary[binary_prefix.size() + index]);
  };
  return Module{field(0), field(1), field(2) != 0, field(3) != 0};
}

std::string binary_of(const Module& module) {
  if (module.type == CL_PROGRAM_BINARY_TYPE_NONE) return "";
  return std::string(binary_prefix)
      .append({static_cast<char>(module.type), static_cast<char>(module.routines),
               static_cast<char>(module.calls_missing), static_cast<char>(module.defines_missing)});
}

bool valid_options(const std::string& options, bool for_linker) {
  if (options.empty()) return true;
  constexpr auto either =
      std::to_array<std::string_view>({"-cl-denorms-are-zero", "-cl-no-signed-zeros", "-cl-unsafe-math-optimizations",
                                       "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-no-subgroup-ifp"});
  constexpr auto linker = std::to_array<std::string_view>({"-create-library", "-enable-link-options"});
  constexpr auto compiler = std::to_array<std::string_view>({"-w", "-Werror", "-g", "-cl-opt-disable", "-cl-mad-enable",
                                                             "-cl-kernel-arg-info", "-cl-single-precision-constant",
                                                             "-cl-strict-aliasing", "-cl-uniform-work-group-size"});
  std::istringstream text(options);
  for (std::string option; text >> option;) {
    const auto in = [&](const auto& known) { return std::ranges::count(known, option) != 0; };
    if (in(either) || (for_linker ? in(linker) : in(compiler))) continue;
    if (for_linker || !(option.starts_with("-D") || option.starts_with("-I") || option.starts_with("-cl-std=CL")))
      return false;
    const bool value_follows = option.size() == 2;
    if (value_follows && !(text >> option)) return false;
  }
  return !options.contains("-enable-link-options") || options.contains("-create-library");
}

bool is_spirv(std::string_view il) {
  constexpr std::uint32_t magic = 0x07230203;
  return il.size() >= sizeof magic && spirv_words(il).front() == magic;
}

size_t constant_size(std::string_view il, cl_uint id) {
  constexpr std::uint32_t header_words = 5, op_true = 48, op_false = 49, op_constant = 50, op_decorate = 71,
                          spec_id = 1;
  const std::vector<std::uint32_t> all = spirv_words(il);
  std::optional<std::uint32_t> decorated;
  for (size_t at = header_words, length = 0; at < all.size(); at += length) {
    length = all[at] >> 16;
    const std::uint32_t opcode = all[at] & 0xffff;
    if (length == 0 || at + length > all.size()) break;
    if (opcode == op_decorate && length == 4 && all[at + 2] == spec_id && all[at + 3] == id) decorated = all[at + 1];
    if (length < 3 || all[at + 2] != decorated) continue;
    if (opcode == op_true || opcode == op_false) return 1;
    if (opcode == op_constant) return (length - 3) * sizeof(std::uint32_t);
  }
  return 0;
}

}  // namespace cllife::fault_driver
