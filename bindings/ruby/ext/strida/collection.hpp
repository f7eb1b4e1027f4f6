// Runs Ruby's garbage collector on the arrays' behalf.
//
// Ruby's own accounting does not suit them: a pending array owns no buffer until some later call computes it, and
// `rb_gc_adjust_memory_usage` makes every collection a full one once arrays are large. So the bytes that the library
// really holds are watched instead.
#pragma once

#include "strida/device.hpp"

namespace strida::ruby {

/// Collects garbage if arrays have grown enough since the last time. It may raise, so no C++ frame may be live.
void relieve_memory_pressure();

/// Starts to watch the memory of GPUs too, if `device` is one.
void watch_memory_of(Device device);

}  // namespace strida::ruby
