#include "model/arguments.hpp"

#include <CL/cl_ext.h>

#include "model/payload.hpp"

namespace cllife {
namespace {

constexpr size_t word = sizeof(void*);
constexpr Constant null{0, "NULL"};
constexpr Constant unknown_property{1};
/// More than any device has of compute units, or of work-items in a group.
constexpr size_t too_many = size_t{1} << 30;

/// An image has a row of four pixels, or a slice of one such row, for each cell. This is the axis along which they lie.
size_t axis_of(const Op& image) {
  if (image.kind() == Kind::image_view || image.has(Option::image_1d)) return 0;
  return image.options.meets({Option::image_2d_array, Option::image_3d}) ? 2 : 1;
}

class Arguments {
 public:
  Arguments(const Listing& listing, Id id, const Op& op, ArgumentSink& sink)
      : listing_(listing), id_(id), op_(op), sink_(sink), spoil_(op.spoil) {}

  void pass_all() {
    for (const Argument& argument : op_.form().arguments) {
      if (argument.pass == Pass::nothing) break;
      // Only the first argument that can be spoiled in this way is.
      const bool spoiled = spoil_ != Spoil::none && argument.spoil == spoil_;
      if (spoiled) spoil_ = Spoil::none;
      if (!spoiled || !pass_spoiled(argument)) pass(argument);
    }
  }

 private:
  void put(Constant constant) { sink_.constants({&constant, 1}); }
  void put(size_t number) { put(Constant{static_cast<int64_t>(number)}); }
  void put(Runtime value, Id of) { sink_.runtime(value, of); }
  void put(Runtime value) { put(value, id_); }
  void put_or_null(bool wanted, Runtime value) { wanted ? put(value) : put(null); }
  template <typename Members>
  void array(std::string_view type, const Members& members, size_t width = word) {
    sink_.open(type, width);
    for (const auto& value : members) put(value);
    sink_.close();
  }
  void sizes(std::initializer_list<size_t> values) { array("size_t", values); }
  template <typename Value>
  void member(std::string_view name, size_t offset, Value value) {
    sink_.member(name, offset);
    put(value);
  }

  void operand(size_t position, size_t offset = 0) {
    const bool is_null = position < null_spoils.size() && spoil_ == null_spoils.at(position);
    is_null ? put(null) : sink_.object(listing_.object(op_, position), offset);
  }
  void handles(std::string_view type, std::span<const Id> ids) {
    put(ids.size());
    sink_.open(type, word);
    for (Id id : ids) sink_.object(id, 0);
    sink_.close();
  }
  void operands(size_t first, size_t last) {
    const Kind kind = listing_.kind(op_.args[first]);
    const bool read_only = kinds::allocations.has(kind) && op_.form().parameters[first].role != Role::release;
    sink_.open(read_only ? "const void*" : info(kind).c_type, word);
    for (size_t i = first; i < last; ++i) operand(i);
    sink_.close();
  }

  absl::InlinedVector<Constant, 6> flags(Constant usual) const {
    absl::InlinedVector<Constant, 6> all;
    if (!usual.name.empty() && !op_.options.meets(access_options)) all.push_back(usual);
    for (Option option : op_.options) {
      if (info(option).flag.value != 0) all.push_back(info(option).flag);
    }
    return all;
  }

  /// False if it is spoiled by what the statement names.
  bool pass_spoiled(const Argument& argument) {
    const size_t position = argument.operand;
    const auto too_far = [&] { return listing_.extent(op_.args[position]) - op_.span() + payload::cell; };
    if (argument.spoil == Spoil::overlap || argument.spoil == Spoil::other_device) return false;
    if (argument.spoil == Spoil::bad_property && argument.pass != Pass::context_properties) {
      array("cl_ulong", std::array{unknown_property, Constant{1}, Constant{0}});
      return true;
    }
    switch (argument.pass) {
      case Pass::context_properties: return false;
      case Pass::source: array("const char*", std::array{null}); break;
      case Pass::offset: put(too_far()); break;
      case Pass::origin: origin(position, too_far()); break;
      case Pass::rect_origin: rect_origin(too_far()); break;
      case Pass::sub_region: sub_region(listing_.extent(op_.args[position]) + payload::cell); break;
      case Pass::region:
      case Pass::rect_region: sizes({0, 1, 1}); break;
      case Pass::objects:
      case Pass::devices:
        put(size_t{1});
        put(null);
        break;
      case Pass::host_ptr: put_or_null(op_.host_size() == 0, Runtime::scratch); break;
      case Pass::kernel_name: sink_.text("absent"); break;
      case Pass::transients:
        put(size_t{1});
        put(Runtime::transients);
        break;
      case Pass::flags: {
        auto all = flags({});
        all.push_back(argument.spoiled);
        sink_.constants(all);
        break;
      }
      default: put(argument.spoiled);
    }
    return true;
  }

  void pass(const Argument& argument) {
    const size_t position = argument.operand;
    const size_t count = op_.operands().size();
    switch (argument.pass) {
      case Pass::nothing: return;
      case Pass::constant: return put(argument.constant);
      case Pass::null: return put(null);
      case Pass::list: return array(argument.constant.name, argument.list);
      case Pass::flags: return sink_.constants(flags(argument.constant));
      case Pass::flag_list: return flag_list(argument);

      case Pass::object:
      case Pass::mapping: return operand(position);
      case Pass::pointer: return operand(position, op_.offset_in(position));
      case Pass::address_of: return operands(position, position + 1);
      case Pass::objects: put(count - position); return count == position ? put(null) : operands(position, count);
      case Pass::mapped_pointer: return put(Runtime::mapped, op_.args[position]);

      case Pass::platform: return put(Runtime::platform);
      case Pass::device: return sink_.object(listing_.device(op_), 0);
      case Pass::device_type: return put(Runtime::device_type);
      case Pass::devices: return handles("cl_device_id", listing_.devices(id_));
      case Pass::context_devices: return handles("cl_device_id", listing_.devices(op_.args[0]));
      case Pass::context_properties: return context_properties();
      case Pass::partition: return partition();

      case Pass::size: return put(size_t{op_[Number::size]});
      case Pass::offset: return put(size_t{op_.offset_in(position)});
      case Pass::origin: return origin(position, op_.offset_in(position));
      case Pass::region: return region();
      case Pass::rect_origin: return rect_origin(op_.offset_in(position));
      case Pass::rect_region: return sizes({payload::cell, cells(), 1});
      case Pass::sub_region: return sub_region(spoil_ == Spoil::bad_size ? 0 : op_[Number::size]);
      case Pass::image_format: return image_format();
      case Pass::image_description: return image_description();
      case Pass::image_extent:
        put(payload::pixels);
        if (op_.has(Option::image_3d)) put(size_t{1});
        return put(cells());

      case Pass::data:
      case Pass::host_ptr: return put_or_null(op_.host_size() != 0, Runtime::host_memory);
      case Pass::pattern_size:
        return op_.has(Option::long_pattern) ? put(payload::cell) : put(CLLIFE_NAMED(sizeof(cl_uint)));
      case Pass::blocking: return put(op_.has(Option::blocking) ? CLLIFE_NAMED(CL_TRUE) : CLLIFE_NAMED(CL_FALSE));
      case Pass::work: return work();
      case Pass::slot: return put(size_t{op_.slot});
      case Pass::argument_or_null:
        if (count > position) return operands(position, count);
        return op_.has(Option::no_pointer) ? put(null) : array("cl_mem", std::array{null});
      case Pass::native_arguments: return native_arguments(position);

      case Pass::source: return put(Runtime::source);
      case Pass::binaries: return binaries();
      case Pass::il: put(Runtime::il); return put(sizeof payload::bump_module);
      case Pass::built_in_name: return put(Runtime::built_in_name);
      case Pass::kernel_name:
        return spoil_ == Spoil::null_pointer ? put(null) : sink_.text(payload::kernel(op_.options).name);
      case Pass::build_options: return build_options();
      case Pass::headers: return headers(position);

      case Pass::callback: return put_or_null(op_.passed_intent() != Intent::none, Runtime::callback);
      case Pass::user_data: return put_or_null(op_.passed_intent() != Intent::none, Runtime::user_data);
      case Pass::wait_list: return wait_list("cl_event", word);
      case Pass::event: return put_or_null(op_.has(Option::event), Runtime::made);
      case Pass::recording: return put(Runtime::recording);
      case Pass::sync_points:
        wait_list("cl_uint", sizeof(cl_uint));
        put_or_null(op_.has(Option::event), Runtime::made);
        return put(null);
      case Pass::queues:
        if (listing_.parent(op_.args[1]) != op_.args[0]) return handles("cl_command_queue", op_.operands().first(1));
        put(size_t{0});
        return put(null);

      case Pass::made: return put(Runtime::made);
      case Pass::transients: put(payload::max_transients); return put(Runtime::transients);
      case Pass::answer: return answer(false);
      case Pass::answer_to_input: return answer(true);
      case Pass::scratch: return put(Runtime::scratch);
      case Pass::error: return put_or_null(!op_.has(Option::no_errcode), Runtime::error);
    }
  }

  size_t cells() const { return op_[Number::size] / payload::cell; }

  /// A list of properties with one key, whose value is the flags; NULL if there are none.
  void flag_list(const Argument& argument) {
    const auto all = flags(argument.constant);
    if (all.empty()) return put(null);
    sink_.open("cl_ulong", word);
    put(argument.list.front());
    sink_.constants(all);
    put(size_t{0});
    sink_.close();
  }

  void context_properties() {
    sink_.open("cl_context_properties", word);
    put(CLLIFE_NAMED(CL_CONTEXT_PLATFORM));
    put(Runtime::platform);
    if (op_.has(Option::terminable)) {
      put(CLLIFE_NAMED(CL_CONTEXT_TERMINATE_KHR));
      put(CLLIFE_NAMED(CL_TRUE));
    }
    if (op_.has(Option::printf)) {
      put(CLLIFE_NAMED(CL_PRINTF_CALLBACK_ARM));
      put(Runtime::printf_callback);
    }
    if (op_.spoil == Spoil::bad_property) {
      put(unknown_property);
      put(size_t{1});
    }
    put(size_t{0});
    sink_.close();
  }

  void partition() {
    sink_.open("cl_device_partition_property", word);
    put(CLLIFE_NAMED(CL_DEVICE_PARTITION_BY_COUNTS));
    if (spoil_ == Spoil::bad_size) {
      put(too_many);
    } else {
      op_.has(Option::wide) ? put(Runtime::compute_units, op_.args[0]) : put(size_t{1});
    }
    put(CLLIFE_NAMED(CL_DEVICE_PARTITION_BY_COUNTS_LIST_END));
    put(size_t{0});
    sink_.close();
  }

  void origin(size_t position, size_t offset) {
    const size_t axis = axis_of(listing_[op_.args[position]]);
    std::array<size_t, 3> place{};
    place.at(axis) = offset / payload::cell * (axis == 0 ? payload::pixels : 1);
    array("size_t", place);
  }

  void region() {
    const Id image = kinds::images.has(listing_.kind(op_.args[1])) ? op_.args[1] : op_.args[2];
    std::array<size_t, 3> extent{payload::pixels, 1, 1};
    extent.at(axis_of(listing_[image])) *= cells();
    array("size_t", extent);
  }

  void rect_origin(size_t offset) { sizes({offset % (2 * payload::cell), offset / (2 * payload::cell), 0}); }

  void sub_region(size_t size) {
    sink_.open("cl_buffer_region", 0);
    member("origin", offsetof(cl_buffer_region, origin), size_t{op_[Number::offset]});
    member("size", offsetof(cl_buffer_region, size), size);
    sink_.close();
  }

  void image_format() {
    sink_.open("cl_image_format", 0);
    member("image_channel_order", offsetof(cl_image_format, image_channel_order), CLLIFE_NAMED(CL_RGBA));
    member("image_channel_data_type", offsetof(cl_image_format, image_channel_data_type),
           CLLIFE_NAMED(CL_UNSIGNED_INT32));
    sink_.close();
  }

  Constant image_type() const {
    if (op_.args[1] != Id::none) return CLLIFE_NAMED(CL_MEM_OBJECT_IMAGE1D_BUFFER);
    if (op_.has(Option::image_1d)) return CLLIFE_NAMED(CL_MEM_OBJECT_IMAGE1D);
    if (op_.has(Option::image_1d_array)) return CLLIFE_NAMED(CL_MEM_OBJECT_IMAGE1D_ARRAY);
    if (op_.has(Option::image_2d_array)) return CLLIFE_NAMED(CL_MEM_OBJECT_IMAGE2D_ARRAY);
    return op_.has(Option::image_3d) ? CLLIFE_NAMED(CL_MEM_OBJECT_IMAGE3D) : CLLIFE_NAMED(CL_MEM_OBJECT_IMAGE2D);
  }

  void image_description() {
    const size_t axis = op_.args[1] != Id::none ? 0 : axis_of(op_);
    const bool is_array = op_.options.meets({Option::image_1d_array, Option::image_2d_array});
    sink_.open("cl_image_desc", 0);
    member("image_type", offsetof(cl_image_desc, image_type), image_type());
    member("image_width", offsetof(cl_image_desc, image_width), payload::pixels * (axis == 0 ? cells() : 1));
    if (axis == 2 || (axis == 1 && !is_array))
      member("image_height", offsetof(cl_image_desc, image_height), axis == 1 ? cells() : 1);
    if (op_.has(Option::image_3d)) member("image_depth", offsetof(cl_image_desc, image_depth), cells());
    if (is_array) member("image_array_size", offsetof(cl_image_desc, image_array_size), cells());
    if (op_.args[1] != Id::none) {
      sink_.member("buffer", offsetof(cl_image_desc, buffer));
      operand(1);
    }
    sink_.close();
  }

  /// A work-item for each word of the range.
  void work() {
    const size_t first = op_[Number::offset] / sizeof(uint32_t);
    first == 0 ? put(null) : sizes({first});
    sizes({op_.has(Option::empty) ? 0 : op_[Number::size] / sizeof(uint32_t)});
    if (spoil_ == Spoil::bad_size) return sizes({too_many});
    op_.has(Option::groups) ? sizes({1}) : put(null);
  }

  void native_arguments(size_t position) {
    const bool has_buffer = op_.args[position] != Id::none;
    put(Runtime::native_block);
    put(Runtime::native_block_size);
    put(size_t{has_buffer});
    has_buffer ? operands(position, position + 1) : put(null);
    has_buffer ? array("const void*", std::array{Runtime::native_place}) : put(null);
  }

  void binaries() {
    for (const auto& [type, value] :
         {std::pair("size_t", Runtime::binary_size), std::pair("const unsigned char*", Runtime::binary)}) {
      sink_.open(type, word);
      for (Id device : listing_.devices(op_.args[0])) put(value, device);
      sink_.close();
    }
  }

  void build_options() {
    const bool header = op_.form().passes(Pass::headers) && op_.args[1] != Id::none;
    if (op_.has(Option::library)) return sink_.text("-create-library");
    if (op_.has(Option::arg_info)) return sink_.text(header ? "-cl-kernel-arg-info -DHEADER" : "-cl-kernel-arg-info");
    header ? sink_.text("-DHEADER") : put(null);
  }

  void headers(size_t position) {
    const bool has_header = op_.args[position] != Id::none;
    put(size_t{has_header});
    has_header ? operands(position, position + 1) : put(null);
    if (!has_header) return put(null);
    sink_.open("const char*", word);
    sink_.text("header.h");
    sink_.close();
  }

  void wait_list(std::string_view type, size_t width) {
    const bool pads = spoil_ == Spoil::null_in_list || (spoil_ == Spoil::list_without_count && op_.waits.empty());
    const size_t count = op_.waits.size() + size_t{pads};
    put(spoil_ == Spoil::list_without_count   ? 0
        : spoil_ == Spoil::count_without_list ? std::max<size_t>(count, 1)
                                              : count);
    if (count == 0 || spoil_ == Spoil::count_without_list) return put(null);
    sink_.open(type, width);
    for (Id event : op_.waits) sink_.object(event, 0);
    if (pads) put(width == word ? null : Constant{0});
    sink_.close();
  }

  /// No name that is asked needs an input.
  void answer(bool takes_input) {
    const QueryName asked = listing_.question(op_);
    put(spoil_ == Spoil::bad_name ? Constant{1} : Constant{asked.value, asked.name});
    if (takes_input) {
      put(size_t{0});
      put(null);
    }
    if (op_.has(Option::size_only)) {
      put(size_t{0});
      put(null);
      return put(Runtime::scratch);
    }
    const bool judged = answer_of(op_.form().call) != Answer::other;
    spoil_ == Spoil::bad_size ? put(size_t{1}) : judged ? put(Runtime::answer_size) : put(payload::scratch_size);
    put(judged ? Runtime::answer : Runtime::scratch);
    put(null);
  }

  const Listing& listing_;
  Id id_;
  const Op& op_;
  ArgumentSink& sink_;
  Spoil spoil_;  ///< While it is still to be applied.
};

}  // namespace

void pass_arguments(const Listing& listing, Id id, ArgumentSink& sink) {
  if (listing[id].spoil != Spoil::overlap) return Arguments(listing, id, listing[id], sink).pass_all();
  Op onto_itself = listing[id];
  onto_itself.args[2] = onto_itself.args[1];
  onto_itself.set(Number::offset, onto_itself[Number::from]);
  Arguments(listing, id, onto_itself, sink).pass_all();
}

}  // namespace cllife
