// The parts of memory that commands name, and what they do to them.
#pragma once

#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {

// A part of a memory object, which the work holds.
struct Part : Region {
  Memory* memory;
};

Part use_buffer(Work& work, cl_mem handle, std::size_t offset, std::size_t size);
Part use_rectangle(Work& work, cl_mem handle, const std::size_t* origin, const std::size_t* region,
                   std::size_t row_pitch, std::size_t slice_pitch);
Part use_image(Work& work, cl_mem handle, const std::size_t* origin, const std::size_t* region);
// Host memory, whose end is not known.
Region host_rectangle(const void* pointer, const std::size_t* origin, const std::size_t* region, std::size_t row_pitch,
                      std::size_t slice_pitch);

void copy_region(const Region& to, const Region& from);
Task copy_effect(const Region& to, const Region& from);
// Repeats the pattern as it is now.
Task fill_effect(const Region& target, const void* pattern, std::size_t pattern_size);
// For contents that become undefined. Half the time they are left alone.
Task discard_effect(const Region& target);

void check_map_flags(cl_map_flags flags);
// Returns whether the contents become undefined.
bool check_migration_flags(cl_mem_migration_flags flags);

}  // namespace cllife::fault_driver
