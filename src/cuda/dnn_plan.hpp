// cuDNN's plans for one convolution, through its graph interface.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/function_ref.hpp"
#include "cuda/dnn_entry_points.hpp"
#include "program/convolution.hpp"

namespace strida::cuda {

/// All that a plan depends on.
struct DnnProblem {
  ConvolutionShape shape;
  ConvolutionRole computed = ConvolutionRole::Output;
  /// Of each array's address, in bytes.
  std::array<std::uint8_t, 3> alignments{};
  /// Whether the result is added to what is there.
  bool adds = false;
  bool allows_tf32 = false;
  /// Whether another kernel is to do the work, rather than a slower engine, if the fastest is not repeatable.
  bool has_stand_in = false;

  auto operator<=>(const DnnProblem&) const = default;
};

/// Throws the error that `status` stands for, if any.
void check_dnn(Status status);

/// Copies share one plan. The handle's GPU must be current for all of this, and one thread at a time uses a handle.
class DnnPlan {
 public:
  /// Offers `attempt` the plans that are repeatable and keep the precision, best first, until it accepts one.
  static std::optional<DnnPlan> find(Handle handle, const DnnProblem& problem,
                                     FunctionRef<bool(const DnnPlan&)> attempt);

  std::size_t workspace_bytes() const { return workspace_bytes_; }
  /// `data` is by role. False if cuDNN finds only now that the plan does not suit, in which case nothing has run.
  bool run(Handle handle, const std::array<void*, 3>& data, void* workspace) const;

 private:
  struct Parts;

  DnnPlan(std::shared_ptr<const Parts> parts, std::size_t workspace_bytes)
      : parts_(std::move(parts)), workspace_bytes_(workspace_bytes) {}

  std::shared_ptr<const Parts> parts_;
  std::size_t workspace_bytes_;
};

}  // namespace strida::cuda
