// What stands in for a compiler: the kernels that are known by name, and what a source says of them.
#pragma once

#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace cllife::fault_driver {

enum class Routine : std::uint8_t { bump, slow_bump, add, sample, speak, stage, idle, rest };

struct Parameter {
  enum class Type : std::uint8_t { data, constant_data, local, scalar, image, sampler };
  Type type;
  const char* type_name;
  const char* name;

  bool is_global_pointer() const { return type == Type::data || type == Type::constant_data; }
};

struct Signature {
  Routine routine;
  std::string_view name;
  std::span<const Parameter> parameters;
  bool built_in = false;
};

extern const std::array<Signature, 8> signatures;

// A set of kernels.
using Routines = unsigned;
constexpr Routines only(Routine routine) { return 1U << static_cast<unsigned>(routine); }
Routines built_in_routines();
// Null if the set has none of that name.
const Signature* find_kernel(Routines routines, std::string_view name);
// Separated by semicolons.
std::string kernel_names(Routines routines);

// A binary of any type.
struct Module {
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  Routines routines = 0;
  bool calls_missing = false;
  bool defines_missing = false;
};

using Headers = std::map<std::string, std::string>;

// These give nothing where they fail.
std::optional<Module> compile_source(std::string source, const Headers& headers);
std::optional<Module> link_modules(std::span<const Module> inputs, cl_program_binary_type product);
std::optional<Module> load_binary(std::string_view binary);
std::string binary_of(const Module& module);

bool valid_options(const std::string& options, bool for_linker);

bool is_spirv(std::string_view il);
// The size of the specialization constant, or 0 if the module has none with that id.
std::size_t constant_size(std::string_view il, cl_uint id);

}  // namespace cllife::fault_driver
