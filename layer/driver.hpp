#pragma once

// What the layer asks the driver for itself. It asks only through objects that the application owns.

#include <CL/cl_icd.h>

#include <atomic>
#include <string>

#include "layer/objects.hpp"
#include "support/queries.hpp"

namespace cllife::layer {

/// The next layer, or the loader's way to the drivers.
inline cl_icd_dispatch below{};

/// Set once the application has the address of an extension function that the layer does not know, and that may
/// create objects or wait for commands.
inline std::atomic<bool> unseen_calls = false;
/// The same for one that may replace a kernel's argument.
inline std::atomic<bool> unseen_arguments = false;

/// Tells the trace which driver it is of.
void name_driver(cl_device_id device);
Home home_of(cl_device_id device);
/// Gives a new context its serial number, unless it has no device.
Home home_of(cl_context context);
bool any_context_was_made();

}  // namespace cllife::layer
