// Makes the call of one statement, with the arguments that its description gives.

#include <cstring>

#include "model/arguments.hpp"
#include "model/functions.hpp"
#include "model/payload.hpp"
#include "runner/callbacks.hpp"
#include "runner/executor.hpp"

namespace cllife {
namespace {

// Every parameter and result of OpenCL is an integer or a pointer. The 64-bit ABIs of Linux give each a register or a
// stack slot of its own, and the caller removes those that were not taken, so one type of function serves for all. The
// tests compile each description against the real prototype.
using Word = uint64_t;
constexpr size_t max_words = 16;
static_assert(sizeof(void*) == sizeof(Word) && std::endian::native == std::endian::little);

template <size_t... position>
Word invoke(void* function, const std::array<Word, max_words>& words, std::index_sequence<position...> /*all*/) {
  return reinterpret_cast<Word (*)(decltype(position, Word())...)>(function)(words[position]...);
}

Word word_of(const auto* pointer) { return reinterpret_cast<Word>(pointer); }

/// For what a call writes and nobody reads.
thread_local std::array<Word, payload::scratch_size / sizeof(Word)> scratch;

}  // namespace

class Executor::Invocation final : ArgumentSink {
 public:
  Invocation(Executor& run, Id id)
      : run_(run), platform_(run.worker_context_.platform()), id_(id), op_(run.program_[id]), slot_(run.slots_[id]) {
    constexpr size_t room_besides_waits = 48;
    lists_.resize(room_besides_waits + op_.waits.size());
  }

  Result make() {
    const CallInfo& row = op_.form();
    pass_arguments(run_.program_, id_, *this);
    const Word returned = run_.call(row.call, run_.program_.kind(op_.args[0]), [&](void* function) {
      return invoke(function, words_, std::make_index_sequence<max_words>());
    });
    const Result result = decode(returned);
    scribble(result);
    if (row.transient != Kind::none && op_.spoil == Spoil::none) release_transients(returned, result);
    return result;
  }

 private:
  Result decode(Word returned) {
    const CallInfo& row = op_.form();
    if (row.is(Effect::returns_nothing)) return {};
    const bool gives_pointer = row.passes(Pass::error) || kinds::allocations.has(row.creates);
    const cl_int code = gives_pointer ? error_ : static_cast<cl_int>(returned);
    if (op_.is(Effect::maps)) {
      slot_.mapped = reinterpret_cast<uint32_t*>(gives_pointer ? returned : handle(op_.args[1]) + op_.offset_in(1));
    } else if (gives_pointer && !row.is(Effect::command) && row.transient == Kind::none) {
      return {code, returned};
    }
    if (code != CL_SUCCESS) return {code, op_.spoil != Spoil::none && op_.has(Option::event) ? made_ : 0};
    // Any number may be a sync-point, and 0 would read as none.
    if (op_.kind() == Kind::sync_point) return {code, made_ | Word{1} << 32};
    const bool is_signed = op_.is(Effect::query) && answer_of(op_.call) == Answer::status;
    return {code, is_signed ? static_cast<Word>(int64_t{static_cast<cl_int>(made_)}) : made_};
  }

  /// Overwrites every input that the driver must have copied by now.
  void scribble(Result result) {
    if (op_.input_is_copied() && result.code == CL_SUCCESS)
      std::fill_n(slot_.host, op_.host_size() / sizeof(uint32_t), payload::scribble);
    explicit_bzero(lists_.data(), used_);
    explicit_bzero(&native_, sizeof native_);
  }

  void release_transients(Word returned, Result result) {
    if (op_.row().passes(Pass::error)) transients_ = {returned};
    if (result.code != CL_SUCCESS && !op_.is(Effect::may_fail)) return;
    for (Word made : transients_) {
      if (made == 0) break;
      run_.call(Call::release, op_.row().transient,
                [&](void* function) { return invoke(function, {made}, std::index_sequence<0>()); });
    }
  }

  Word handle(Id id) const {
    return word_of(id == Id::none ? platform_.devices.front() : run_.slots_[id].handle.load());
  }
  std::byte* list_bytes() { return reinterpret_cast<std::byte*>(lists_.data()); }

  void put(Word value) {
    if (!in_list_) {
      words_.at(count_++) = value;
      return;
    }
    // What is too much for a narrow member is zero, and is written over by the next.
    std::memcpy(list_bytes() + used_, &value, sizeof value);
    used_ += width_;
  }

  void constants(std::span<const Constant> flags) override {
    Word all = 0;
    for (const Constant& flag : flags) all |= static_cast<Word>(flag.value);
    put(all);
  }
  void text(std::string_view literal) override { put(word_of(std::to_address(literal.begin()))); }
  void object(Id id, size_t offset) override {
    const Word value = handle(id) + offset;
    put(run_.program_.kind(id) == Kind::sync_point ? static_cast<cl_uint>(value) : value);
  }
  void open(std::string_view /*type*/, size_t width) override {
    start_ = used_;
    width_ = width;
    put(word_of(list_bytes() + start_));
    in_list_ = true;
  }
  void member(std::string_view /*name*/, size_t offset) override { used_ = start_ + offset; }
  void close() override {
    used_ = width_ == 0 ? start_ + sizeof(cl_image_desc) : (used_ + sizeof(Word) - 1) / sizeof(Word) * sizeof(Word);
    in_list_ = false;
  }

  void runtime(Runtime value, Id of) override {
    if (value == Runtime::recording && platform_.driver.support.revision >= revision::takes_properties) put(0);
    put(value_of(value, of));
  }

  Word value_of(Runtime value, Id of) {
    const auto binary = [&] { return run_.binaries_.at(run_.program_.root_index(of)); };
    switch (value) {
      case Runtime::platform: return word_of(platform_.platform);
      case Runtime::device_type: return platform_.device_type;
      case Runtime::compute_units: return run_.units_of(of);
      case Runtime::binary: return word_of(std::to_address(binary().begin()));
      case Runtime::binary_size: return binary().size();
      case Runtime::il: return word_of(payload::bump_module.data());
      case Runtime::built_in_name: return word_of(platform_.built_in_kernel.c_str());
      case Runtime::source: {
        const std::string_view other = payload::other_source(op_.options);
        source_ = other.empty() ? kernels_source().c_str() : std::to_address(other.begin());
        return word_of(&source_);
      }
      case Runtime::host_memory: return word_of(slot_.host);
      case Runtime::mapped: return word_of(run_.slots_[of].mapped);
      case Runtime::callback: return callback_for(op_.passed_intent());
      case Runtime::printf_callback: return callback_for(Intent::arm_printf);
      case Runtime::user_data: return word_of(run_.token(id_));
      case Runtime::native_block:
        native_ = {run_.token(id_), op_.args[1] == Id::none ? nullptr : run_.slots_[op_.args[1]].handle.load()};
        return word_of(&native_);
      case Runtime::native_block_size: return sizeof native_;
      case Runtime::native_place: return word_of(&native_.memory);
      case Runtime::recording: return 0;
      case Runtime::error: return word_of(&error_);
      case Runtime::made:
      case Runtime::answer: return word_of(&made_);
      case Runtime::answer_size: return answer_of(op_.form().call) == Answer::handle ? sizeof(void*) : sizeof(cl_uint);
      case Runtime::transients: transients_.resize(payload::max_transients); return word_of(transients_.data());
      case Runtime::scratch: return word_of(scratch.data());
    }
    std::unreachable();
  }

  Executor& run_;
  const Platform& platform_;
  Id id_;
  const Op& op_;
  Slot& slot_;
  std::array<Word, max_words> words_{};
  size_t count_ = 0;
  absl::InlinedVector<Word, 56> lists_;  ///< The arrays and structures that are passed by address.
  size_t used_ = 0;                      ///< Bytes of those.
  size_t start_ = 0;
  size_t width_ = 0;
  bool in_list_ = false;
  NativeArguments native_{};
  const char* source_ = nullptr;
  cl_int error_ = CL_SUCCESS;
  Word made_ = 0;
  std::vector<Word> transients_;
};

cl_uint Executor::units_of(Id device) {
  if (device == Id::none) return partitionable_units(worker_context_.platform().devices.front());
  std::atomic<int64_t>& units = slots_[device].units;
  if (units < 0) units = partitionable_units(static_cast<cl_device_id>(slots_[device].handle.load()));
  return static_cast<cl_uint>(units);
}

std::string_view Executor::unsupported(Id id) {
  const Op& op = program_[id];
  const bool partitions = op.form().creates == Kind::sub_device || op.form().transient == Kind::sub_device;
  if (partitions && units_of(op.args[0]) == 0) return "the sub-device cannot be partitioned";
  for (Id device : op.form().call == Call::program_binary ? program_.devices(op.args[0]) : IdList()) {
    if (binaries_.at(program_.root_index(device)).empty()) return "the driver gives no program binary";
  }
  return "";
}

Executor::Result Executor::perform(Id id) {
  const Op& op = program_[id];
  if (op.call == Call::build && slots_[op.args[0]].stands_in) return {};
  if (!slots_[id].stands_in) return Invocation(*this, id).make();
  const Word warm =
      op.kind() == Kind::context ? word_of(worker_context_.warm_context()) : word_of(worker_context_.warm_program());
  const Word code =
      call(Call::retain, op.kind(), [&](void* function) { return invoke(function, {warm}, std::index_sequence<0>()); });
  return {static_cast<cl_int>(code), warm};
}

}  // namespace cllife
