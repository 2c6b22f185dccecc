#include "report/c_scaffolding.hpp"

#include <fmt/format.h>

#include <set>

#include "model/payload.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

constexpr std::string_view scheduler_source =
#include "scheduler_source.inc"
    ;

bool is_seeded(const Reproducer& item) { return item.plan.schedule().sort == Schedule::seeded; }
bool needs_one_processor(const Reproducer& item) {
  return is_seeded(item) || item.plan.schedule() == Schedule::host_first;
}

std::string kernel_source(const Program& program) {
  std::set<std::string_view> kernels;
  for (const Op& op : program.ops) {
    if (op.form().call == Call::kernel) kernels.insert(payload::kernel(op.options).text);
  }
  // A call that makes all kernels may be refused for having too little room.
  const bool makes_all =
      std::ranges::any_of(program.ops, [](const Op& op) { return op.form().transient == Kind::kernel; });
  if (kernels.empty() || makes_all) kernels.insert(payload::kernel({}).text);
  if (makes_all) kernels.insert(payload::kernel(Option::add).text);
  if (std::ranges::any_of(program.ops,
                          [](const Op& op) { return op.form().call == Call::compile && op.args[1] != Id::none; }))
    kernels.insert(payload::include_header);
  std::string text = "static const char* source =";
  for (std::string_view rest : kernels) {
    for (size_t end = rest.find('\n'); end != std::string_view::npos;
         rest.remove_prefix(end + 1), end = rest.find('\n')) {
      text += "\n    " + escape::c_string(rest.substr(0, end + 1));
    }
  }
  return text + ";\n";
}

/// Each may use only those before it.
std::vector<Helper> helpers(const Program& program) {
  return {
      {"(void*)unread", fmt::format("static _Thread_local cl_ulong unread[{}];  // For results that do not matter.\n",
                                    payload::scratch_size / sizeof(uint64_t))},
      {"POISON", fmt::format("enum {{ POISON = {:#x} }};\n", payload::poison)},
      {"SCRIBBLE", fmt::format("enum {{ SCRIBBLE = {:#x} }};\n", payload::scribble)},
      {"quit(", R"(static void quit(int status, const char* message) {
  puts(message);
  fflush(stdout);
  _exit(ON_PURPOSE + status);
}
)"},
      {"CHECK(", R"(#define CHECK(...) check(__VA_ARGS__, __LINE__)
static void check(cl_int code, int line) {
  if (code == CL_SUCCESS) return;
  printf("line %d: error %d\n", line, code);
  quit(SET_UP_FAILED, "set-up failed");
}
)"},
      {"device_number(", R"(static cl_ulong device_number(cl_device_id of, cl_device_info name) {
  cl_ulong value = 0;
  clGetDeviceInfo(of, name, sizeof value, &value, NULL);
  return value;
}
)"},
      {"has_version(", R"(static int has_version(const char* least) {
  char of_platform[1024] = "", of_device[1024] = "";
  clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof of_platform, of_platform, NULL);
  clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof of_device, of_device, NULL);
  return strcmp(of_platform, least) >= 0 && strcmp(of_device, least) >= 0;
}
)"},
      {"has_extension(", R"(static int has_extension(const char* name) {
  static char all[65536];
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof all, all, NULL);
  return strstr(all, name) != NULL;
}
)"},
      {"EXTENSION(",
       "#define EXTENSION(name) ((__typeof__(&name))clGetExtensionFunctionAddressForPlatform(platform, #name))\n"},
      {"revision(", R"(// Of cl_khr_command_buffer.
static cl_version revision(void) {
  cl_name_version all[512] = {0};
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof all, all, NULL);
  for (int i = 0; i < 512; ++i)
    if (strcmp(all[i].name, "cl_khr_command_buffer") == 0) return all[i].version;
  return 0;
}
)"},
      {"RECORD(", R"(// After the queue, which is NULL here, a recording call takes properties from revision 0.9.5 on.
#define RECORDER(name) ((cl_int (*)(cl_command_buffer_khr, ...))clGetExtensionFunctionAddressForPlatform(platform, #name))
#define RECORD(name, to, ...) \
  (revision() >= CL_MAKE_VERSION(0, 9, 5) ? RECORDER(name)(to, NULL, NULL, __VA_ARGS__) : RECORDER(name)(to, NULL, __VA_ARGS__))
)"},
      {"can_remap(", R"(#ifndef cl_khr_command_buffer_multi_device
typedef cl_command_buffer_khr (*clRemapCommandBufferKHR_fn)(cl_command_buffer_khr, cl_bool, cl_uint,
    const cl_command_queue*, cl_uint, const cl_mutable_command_khr*, cl_mutable_command_khr*, cl_int*);
#define clRemapCommandBufferKHR (*(clRemapCommandBufferKHR_fn)NULL)  // For its type.
#endif
static int can_remap(void) {
  cl_bitfield offered = 0;
  clGetPlatformInfo(platform, 0x0908 /* CL_PLATFORM_COMMAND_BUFFER_CAPABILITIES_KHR */, sizeof offered, &offered, NULL);
  return has_extension("cl_khr_command_buffer_multi_device") && (offered & 2);
}
)"},
      {"built_in_kernel(", R"(static const char* built_in_kernel(void) {
  static char names[65536];
  clGetDeviceInfo(device, CL_DEVICE_BUILT_IN_KERNELS, sizeof names, names, NULL);
  return strtok(names, ";");
}
)"},
      {"has_spirv(", R"(static int has_spirv(void) {
  char versions[4096] = "";
  clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, sizeof versions, versions, NULL);
  return strstr(versions, "SPIR-V_1.") != NULL;
}
)"},
      {"bump_in_spirv", fmt::format("// {}static const cl_uint bump_in_spirv[] = {{{:#x}}};\n",
                                    payload::kernel({}).text, fmt::join(payload::bump_module, ", "))},
      {"fill(", R"(static void fill(cl_uint* memory, size_t size, cl_uint value) {
  for (size_t i = 0; i < size / sizeof *memory; ++i) memory[i] = value;
}
)"},
      {"holds(", R"(static int holds(const cl_uint* memory, size_t size, cl_uint value) {
  for (size_t i = 0; i < size / sizeof *memory; ++i)
    if (memory[i] != value) return 0;
  return 1;
}
)"},
      {"++now", R"(// Moments are numbered from 1 as they come, so 0 is one that has not.
static atomic_int now;
static int before(int first, int second) { return first != 0 && (second == 0 || first < second); }
)"},
      {"await(", R"(static void await(atomic_int* done) {
  while (!*done) usleep(100);
}
)"},
      {"start_together(", R"(static atomic_int arrived;
static void start_together(int threads) {
  ++arrived;
  for (int spins = 1; arrived < threads; ++spins)
    if (spins % 512 == 0) sched_yield();
}
)"},
      {"let_host_run_first(", R"(// On one processor, a thread that is woken waits until the running one blocks.
static void let_host_run_first(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  DIR* threads = opendir("/proc/self/task");
  for (struct dirent* thread; threads && (thread = readdir(threads));) {
    sched_setaffinity(atoi(thread->d_name), sizeof one, &one);
    sched_setscheduler(atoi(thread->d_name), SCHED_BATCH, &(struct sched_param){0});
  }
}
)"},
      {"schedule_start(",
       R"(// The fault needs a certain interleaving, which the code at the end of this file brings about.
void schedule_start(unsigned seed, unsigned one_in);
void schedule_settle(void);
)"},
      {"heap_size(", R"(// A sanitizer has a heap of its own.
size_t sanitizer_heap_size(void) __asm__("__sanitizer_get_current_allocated_bytes") __attribute__((weak));
static double heap_size(void) {
  usleep(20000);  // The driver's threads may still be freeing.
  if (sanitizer_heap_size) return (double)sanitizer_heap_size();
  return (double)mallinfo2().uordblks + (double)mallinfo2().hblkhd;
}
)"},
      {"on_printf",
       R"(static void CL_CALLBACK on_printf(const char* text, size_t length, size_t complete, void* data) {}
)"},
      {"&source", kernel_source(program)},
      {"make_binary(", R"(static const unsigned char* binaries[4];
static size_t binary_sizes[4];
static void make_binary(int i) {
  cl_context context = clCreateContext(NULL, 1, &devices[i], NULL, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary_sizes[i], &binary_sizes[i], NULL));
  binaries[i] = (unsigned char*)malloc(binary_sizes[i]);
  CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries[i], &binaries[i], NULL));
  clReleaseProgram(program);
)" + std::string(program.has(Call::exit) ? "  clReleaseContext(context);\n}\n" : "}\n")},
  };
}

std::string requirement(Capability capability) {
  const auto number = [](std::string_view name) { return fmt::format("device_number(device, {})", name); };
  const auto from_3_0 = [&](std::string_view name) {
    return fmt::format("(!has_version(\"OpenCL 3.0\") || {})", number(name));
  };
  switch (capability) {
    case Capability::compiler: return number("CL_DEVICE_COMPILER_AVAILABLE");
    case Capability::linker: return number("CL_DEVICE_LINKER_AVAILABLE");
    case Capability::images: return number("CL_DEVICE_IMAGE_SUPPORT");
    case Capability::out_of_order:
      return "(" + number("CL_DEVICE_QUEUE_PROPERTIES") + " & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)";
    case Capability::native_kernels:
      return "(" + number("CL_DEVICE_EXECUTION_CAPABILITIES") + " & CL_EXEC_NATIVE_KERNEL)";
    case Capability::sub_devices: return number("CL_DEVICE_PARTITION_MAX_SUB_DEVICES");
    case Capability::svm: return number("CL_DEVICE_SVM_CAPABILITIES");
    case Capability::pipes: return from_3_0("CL_DEVICE_PIPE_SUPPORT");
    case Capability::device_queues: return from_3_0("CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES");
    case Capability::fine_svm:
      return "(" + number("CL_DEVICE_SVM_CAPABILITIES") + " & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)";
    case Capability::system_svm:
      return "(" + number("CL_DEVICE_SVM_CAPABILITIES") + " & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)";
    case Capability::remap: return "can_remap()";
    case Capability::il: return "has_spirv()";
    case Capability::built_in_kernels: return "built_in_kernel()";
    case Capability::replaceable_default_queue:
      return fmt::format("(!has_version(\"OpenCL 3.0\") || ({} & CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT))",
                         number("CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES"));
    case Capability::simultaneous_use:
      return "(revision() < CL_MAKE_VERSION(0, 9, 8) && (" + number("CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR") +
             " & 4))";
    case Capability::sole_of_type:
      return "(clGetDeviceIDs(platform, " + number("CL_DEVICE_TYPE") +
             " & ~CL_DEVICE_TYPE_DEFAULT, 0, NULL, &count) == CL_SUCCESS && count == 1)";
    default: return fmt::format("has_extension(\"{}\")", capability_names.at(static_cast<size_t>(capability)));
  }
}

std::string set_up(const Reproducer& item, const std::string& code) {
  const Support needs = item.plan.program().needs();
  std::string text = R"(static void set_up(const char* wanted) {
  cl_platform_id all[16];
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(16, all, &count));
  for (cl_uint i = 0; i < count && i < 16 && !platform; ++i) {
    char name[1024] = "";
    clGetPlatformInfo(all[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (strstr(name, wanted)) platform = all[i];
  }
  if (!platform) quit(SET_UP_FAILED, "no such platform");
  cl_device_id found[256];
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 256, found, &count));
)";
  const std::vector<size_t>& positions = item.trace.driver.positions;
  for (size_t i = 0; i < needs.devices; ++i) {
    const size_t position = i < positions.size() ? positions[i] : i;
    if (position != 0)
      text += fmt::format("  if (count <= {}) quit(MISSING, \"needs {} devices\");\n", position, position + 1);
    text += fmt::format("  {}devices[{}] = found[{}];\n", i == 0 ? "device = " : "", i, position);
  }
  text += feature_checks(item.plan.program(), code);
  if (needs_one_processor(item)) text += "  let_host_run_first();\n";
  return text + "}\n";
}

/// The statements of `main` that call `attempt`.
std::string attempts(const Reproducer& item, int patience) {
  const Schedule schedule = item.plan.schedule();
  const auto once = [&](size_t indent) {
    std::vector lines{fmt::format("alarm({});", patience), std::string("attempt();")};
    if (is_seeded(item)) {
      lines.insert(lines.begin() + 1,
                   fmt::format("schedule_start({} + other, other ? 16 : {});", schedule.seed, schedule.one_in));
      lines.insert(lines.begin(),
                   "const unsigned other = i % 16 == 0 ? 0 : i;  // Another build may need another seed.");
      lines.emplace_back("schedule_settle();");
    }
    std::string text;
    for (const std::string& line : lines) text += fmt::format("{:{}}{}\n", "", indent, line);
    return text;
  };
  if (item.finding.rule == Rule::driver_frees_memory) {
    return fmt::format(R"(    const time_t end = time(NULL) + 3;
    for (unsigned repeats = 128;; repeats *= 2) {{  // A cache would level off.
      const double start = heap_size();
      for (unsigned i = 0; i < repeats; ++i) {{
{}      }}
      const double growth = (heap_size() - start) / repeats;
      printf("the heap grew by %.0f bytes for each of %u repeats\n", growth, repeats);
      if (growth < {}) break;
      if (repeats == 8192 || time(NULL) > end) quit(FAULT, "FAULT: the heap keeps growing");
    }}
)",
                       once(8), std::max<uint64_t>(item.trace.leaked / 4, 4));
  }
  const bool has_threads = item.plan.program().has(Call::thread);
  if (!is_seeded(item) && !item.flaky() && (!has_threads || item.finding.evidence.empty())) return once(4);
  return fmt::format(R"(    const time_t end = time(NULL) + 6;
    {} {{  // It is a race.
{}    }}
)",
                     is_seeded(item) ? "for (unsigned i = 0; time(NULL) < end; ++i)" : "while (time(NULL) < end)",
                     once(6));
}

std::string main_function(const Reproducer& item) {
  std::string text = "int main(int argc, char** argv) {\n";
  if (item.trace.driver.is_named("rusticl") && item.trace.driver.device.starts_with("llvmpipe"))
    text += "  setenv(\"RUSTICL_ENABLE\", \"llvmpipe\", 0);  // Otherwise Rusticl offers no device.\n";
  if (item.needs_poison) {
    text += fmt::format(
        R"(  const char* tunables = getenv("GLIBC_TUNABLES");
  if (!tunables || !strstr(tunables, "perturb")) {{  // Have freed memory overwritten, so that a use after free shows.
    setenv("GLIBC_TUNABLES", "{}", 1);
    execv("/proc/self/exe", argv);
  }}
)",
        payload::poisoned_heap);
  }
  const int patience = item.plan.program().compiles() ? 20 : 3;
  return text +
         fmt::format(
             R"(  // The calls are made in a child, so that a crash or a hang can be told. In gdb: set follow-fork-mode child
  const pid_t child = fork();
  if (child < 0) return perror("fork"), 2;
  if (child == 0) {{
    set_up(argc > 1 ? argv[1] : "");
{}    quit(NO_FAULT, "no fault");
  }}
  int status = 0;
  wait(&status);
  if (WIFEXITED(status) && WEXITSTATUS(status) >= ON_PURPOSE) return WEXITSTATUS(status) - ON_PURPOSE;
  if (WIFEXITED(status)) puts("FAULT: the driver ended the process");
  else printf("FAULT: %s\n", WTERMSIG(status) == SIGALRM ? "still waiting after {} seconds" : strsignal(WTERMSIG(status)));
  return FAULT;
}}
)",
             attempts(item, patience), patience);
}

std::string heading(const Reproducer& item, const std::string& rest) {
  std::string text = R"(//
// cc repro.c -lOpenCL -pthread && ./a.out [part of a platform's name]
#define CL_TARGET_OPENCL_VERSION 300
)";
  const auto uses = [&](std::string_view word) { return rest.contains(word); };
  const auto add_if = [&](bool needed, std::string_view line) { text.append(needed ? line : ""); };
  add_if(needs_one_processor(item), "#define _GNU_SOURCE\n");
  add_if(uses("has_extension("), "#define CL_ENABLE_BETA_EXTENSIONS\n");
  const auto uses_any = [&](std::initializer_list<std::string_view> words) { return std::ranges::any_of(words, uses); };
  add_if(uses_any({"clEnqueueMarker(", "clEnqueueBarrier(", "clEnqueueWaitForEvents(", "clCreateImage2D(",
                   "clCreateImage3D(", "clUnloadCompiler("}),
         "#define CL_USE_DEPRECATED_OPENCL_1_1_APIS\n");
  add_if(uses_any({"clCreateCommandQueue(", "clCreateSampler(", "clEnqueueTask("}),
         "#define CL_USE_DEPRECATED_OPENCL_1_2_APIS\n");
  add_if(uses("clSetProgramReleaseCallback("), "#define CL_USE_DEPRECATED_OPENCL_2_2_APIS\n");
  text += uses("has_extension(") ? "#include <CL/cl_ext.h>\n" : "#include <CL/cl.h>\n";
  add_if(needs_one_processor(item), "#include <dirent.h>\n#include <sched.h>\n");
  add_if(uses("mallinfo2"), "#include <malloc.h>\n");
  add_if(uses("pthread_"), "#include <pthread.h>\n");
  add_if(uses("atomic_") || uses("_Atomic"), "#include <stdatomic.h>\n");
  text += "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include <sys/wait.h>\n";
  add_if(uses("time(NULL)"), "#include <time.h>\n");
  return text + R"(#include <unistd.h>

enum { NO_FAULT = 0, FAULT = 1, SET_UP_FAILED = 2, MISSING = 77, ON_PURPOSE = 100 };  // Exit statuses.
static cl_platform_id platform;
static cl_device_id device, devices[4];

)";
}

}  // namespace

std::string with_helpers(const Program& program, std::string code, std::span<const Helper> replacements) {
  for (const Helper& usual : helpers(program) | std::views::reverse) {
    const auto other = std::ranges::find(replacements, usual.mention, &Helper::mention);
    if (code.contains(usual.mention)) code.insert(0, (other == replacements.end() ? usual : *other).text + "\n");
  }
  return code;
}

std::string feature_checks(const Program& program, const std::string& code) {
  const Support needs = program.needs();
  std::string text;
  if (needs.version > Version{1, 0}) {
    text += fmt::format("  if (!has_version(\"OpenCL {0}\")) quit(MISSING, \"needs OpenCL {0}\");\n",
                        to_string(needs.version));
  }
  for (Capability capability : needs.capabilities) {
    text += fmt::format("  if (!{}) quit(MISSING, \"needs {}\");\n", requirement(capability),
                        capability_names.at(static_cast<size_t>(capability)));
  }
  if (needs.revision != 0) {
    text += fmt::format(
        "  if (revision() < CL_MAKE_VERSION(0, 9, {0})) quit(MISSING, \"needs cl_khr_command_buffer 0.9.{0}\");\n",
        needs.revision);
  }
  for (size_t i = 0; i < needs.devices; ++i) {
    if (code.contains(fmt::format("binaries[{}]", i))) text += fmt::format("  make_binary({});\n", i);
  }
  return text;
}

std::string with_scaffolding(const Reproducer& item, const std::string& comment, const std::string& code) {
  const std::string text =
      with_helpers(item.plan.program(), fmt::format("{}\n{}\n{}", code, set_up(item, code), main_function(item)));
  return comment + heading(item, text) + text + (is_seeded(item) ? fmt::format("\n{}", scheduler_source) : "");
}

}  // namespace cllife
