// The optional warning that the host has waited for a GPU.
#pragma once

#include <string_view>

#include "core/counters.hpp"

namespace strida::engine {

void warn_of_wait(std::string_view operation);

/// Warns, if that is switched on, when `work` read from a GPU. The caller holds no lock: the handler may do anything.
template <class Function>
void warning_of_waits(std::string_view operation, const Function& work) {
  const std::uint64_t before = counters::waits_for_gpu;
  work();
  if (counters::waits_for_gpu != before) warn_of_wait(operation);
}

}  // namespace strida::engine
