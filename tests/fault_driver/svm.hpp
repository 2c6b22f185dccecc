// The plans that SVM shares with unified shared memory.
#pragma once

#include "tests/fault_driver/region.hpp"

namespace cllife::fault_driver {

void fill_shared(Work& work, void* target, const void* pattern, std::size_t pattern_size, std::size_t size);
void copy_shared(Command& command, cl_bool blocking, void* to, const void* from, std::size_t size);
void migrate_shared(Work& work, const void* pointer, std::size_t size, cl_mem_migration_flags flags);

}  // namespace cllife::fault_driver
