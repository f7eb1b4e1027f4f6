// The default device that a thread has made its own.
#pragma once

#include <optional>

#include "strida/device.hpp"

namespace strida {

/// See `cuda::set_current_device`.
inline constinit thread_local std::optional<Device> thread_device;

}  // namespace strida
