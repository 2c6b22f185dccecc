// A test for the harness of KhronosGroup/OpenCL-CTS: portable C++17 that returns its result, and never ends the
// process.

#include <fmt/format.h>

#include "model/error.hpp"
#include "model/payload.hpp"
#include "report/c_program.hpp"
#include "report/c_scaffolding.hpp"
#include "report/terminal.hpp"

namespace cllife {
namespace {

/// In place of the helpers of repro.c that have these mentions.
std::vector<Helper> harness_helpers() {
  return {
      {"(void*)unread", fmt::format("static thread_local cl_ulong unread[{}];  // For results that do not matter.\n"
                                    "struct AnyPointer {{\n  void* address;\n  template <typename T>\n"
                                    "  operator T*() const {{ return static_cast<T*>(address); }}\n}};\n",
                                    payload::scratch_size / sizeof(uint64_t))},
      {"quit(", R"(// The first result counts. A callback may give it, on any thread.
enum { RUNNING = -1 };
static std::atomic<int> result;
static void conclude(int status, const char* message) {
  int running = RUNNING;
  if (result.compare_exchange_strong(running, status) && status != TEST_PASS) log_info("%s\n", message);
}
#define quit(status, message) return conclude(status, message)

static std::chrono::steady_clock::time_point deadline;
static inline bool keep_waiting() {
  if (std::chrono::steady_clock::now() > deadline) conclude(FAULT, "FAULT: still waiting at the deadline");
  std::this_thread::sleep_for(std::chrono::microseconds(100));
  return result == RUNNING;
}
)"},
      {"CHECK(", R"(#define CHECK(...)                                \
  do {                                            \
    const cl_int checked = (__VA_ARGS__);         \
    if (checked == CL_SUCCESS) break;             \
    print_error(checked, #__VA_ARGS__);           \
    quit(SET_UP_FAILED, "a valid call failed");   \
  } while (0)
)"},
      {"has_extension(",
       "static bool has_extension(const char* name) { return is_extension_available(device, name); }\n"},
      {"EXTENSION(",
       "#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))\n"},
      {"await(", "#define await(done) \\\n  while (!*(done))  \\\n    if (!keep_waiting()) return\n"},
      {"start_together(", R"(static atomic_int arrived;
static void start_together(int threads) {
  ++arrived;
  for (int spins = 1; arrived < threads; ++spins)
    if (spins % 512 == 0) std::this_thread::yield();
}
)"},
  };
}

std::string set_up(const Reproducer& item, const std::string& code) {
  const Program& program = item.plan.program();
  std::string text = R"(static void set_up(cl_device_id tested) {
  device = devices[0] = tested;
  CHECK(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL));
)";
  const std::string checks = feature_checks(program, code);
  const size_t devices = program.needs().devices;
  if (devices > 1 || checks.contains("&count")) text += "  cl_uint count = 0;\n";
  if (devices > 1) {
    text += fmt::format(R"(  cl_device_id found[256];
  CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 256, found, &count));
  if (count < {0}) quit(MISSING, "needs {0} devices");
  for (cl_uint i = 0, next = 1; next < {0}; ++i)
    if (found[i] != device) devices[next++] = found[i];
)",
                        devices);
  }
  if (item.needs_poison) text += "#ifdef __GLIBC__\n  mallopt(M_PERTURB, 165);  // Overwrite freed memory.\n#endif\n";
  return text + checks + "}\n";
}

std::string run_function(const Reproducer& item) {
  const bool races = item.flaky() || (item.plan.program().has(Call::thread) && item.runs != 0) ||
                     item.plan.schedule().sort == Schedule::seeded;
  return fmt::format(R"(static int run_on(cl_device_id tested) {{
  result = RUNNING;
  set_up(tested);
  for (int i = 0; i < {} && result == RUNNING; ++i) {{
    deadline = std::chrono::steady_clock::now() + std::chrono::seconds({});
    attempt();
  }}
  conclude(NO_FAULT, "");
  return result;
}}
)",
                     !races                           ? 1
                     : item.plan.program().compiles() ? 50
                                                      : 2000,
                     item.plan.program().compiles() ? 60 : 10);
}

/// What repro.c arranges by itself, and a portable test cannot.
std::string advice(const Reproducer& item) {
  std::string text;
  if (item.needs_poison) {
    text += fmt::format(
        "It was reproduced with freed memory overwritten, which this test arranges for large blocks on glibc. "
        "For small ones too, use a sanitizer, or GLIBC_TUNABLES={} ",
        payload::poisoned_heap);
  }
  if (item.plan.schedule() == Schedule::host_first)
    text += "It showed with the driver's threads held back: on Linux, run it under `taskset -c 0 chrt -b 0`. ";
  if (item.plan.schedule().sort == Schedule::seeded)
    text += "It needs a rare interleaving, which repro.c forces and this test can meet only by chance.";
  return text.empty() ? "" : "//\n" + wrapped(text, "// ");
}

}  // namespace

std::string to_cts(const TestCase& test, std::string_view name) {
  const Reproducer& item = test.item;
  const Program& program = item.plan.program();
  if (program.has(Call::exit) || program.has(Call::at_exit))
    throw InputError("it is about the exit of the process, which a test inside the harness cannot bring about");
  if (item.finding.rule == Rule::driver_frees_memory && !test.is_litmus())
    throw InputError("it is about the growth of the heap, which the harness has no portable way to measure");
  const std::string code = c_body(test, Dialect::cpp);
  const Version version = program.needs().version;
  return fmt::format(
      R"({}{}
#include "harness/deviceInfo.h"
#include "harness/testHarness.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>
{}
namespace {{

using std::atomic_int;
{}enum {{ NO_FAULT = TEST_PASS, FAULT = TEST_FAIL, SET_UP_FAILED = {}, MISSING = TEST_SKIPPED_ITSELF }};
static cl_platform_id platform;
static cl_device_id device, devices[4];

{}
}}  // namespace

REGISTER_TEST_VERSION({}, Version({}, {})) {{ return run_on(device); }}
)",
      test.comment(), advice(item), item.needs_poison ? "#ifdef __GLIBC__\n#include <malloc.h>\n#endif\n" : "",
      item.plan.terminates()
          ? "// Once a command is terminated its context is implementation-defined, so an error skips the test.\n"
          : "",
      item.plan.terminates() ? "TEST_SKIPPED_ITSELF" : "TEST_FAIL",
      with_helpers(program, fmt::format("{}\n{}\n{}", code, set_up(item, code), run_function(item)), harness_helpers()),
      name, version.major, version.minor);
}

}  // namespace cllife
