// Runs programs on one stream: picks a schedule, finds or builds its kernel, and launches it.
#pragma once

#include <memory>

#include "cuda/context.hpp"
#include "cuda/loaded_kernels.hpp"
#include "program/backend.hpp"

namespace strida::cuda {

class Launcher {
 public:
  Launcher(Context& context, LoadedKernels& kernels);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  /// Returns false, having done nothing, if the kernel is not loaded yet.
  bool launch_if_loaded(const Program& program);
  void launch(const Program& program);
  bool fuses_rows(const RowGeometry& rows) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strida::cuda
