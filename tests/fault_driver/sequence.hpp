// The fault that only coverage leads to.
#pragma once

#include <string_view>

namespace cllife::fault_driver {

// With the crash/eight-calls fault, crashes at the last of eight particular calls in a row.
void follow_sequence(std::string_view call);

}  // namespace cllife::fault_driver
