// Convolution on the GPU: by cuDNN, with a plan kept for each problem, apart from two kinds of weight gradient.
#include "program/convolution.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "cuda/blas.hpp"
#include "cuda/dnn_plan.hpp"
#include "cuda/routines.hpp"
#include "cuda/weight_gradient.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {
namespace {

using enum ConvolutionRole;

constexpr std::size_t max_plans = 4096;

std::uint8_t alignment_of(const void* data) {
  constexpr std::uintptr_t enough = 32;
  return static_cast<std::uint8_t>(1U << std::countr_zero(reinterpret_cast<std::uintptr_t>(data) | enough));
}

/// The weight's gradient for a pointwise window, with channels last.
MatrixProduct pointwise_product(const Convolution& convolution) {
  const ConvolutionShape& shape = convolution.shape;
  MatrixProduct product;
  product.dtype = shape.dtype;
  product.rows = shape.output_channels;
  product.inner = shape.batch * shape.volume(&ConvolutionAxis::output);
  product.columns = shape.image_channels;
  product.left = {convolution.array<void>(Output), true, shape.output_channels, {}};
  product.right = {convolution.array<void>(Image), false, shape.image_channels, {}};
  product.result = convolution.array<void>(Weight);
  return product;
}

class GpuConvolutions final : public Convolutions {
 public:
  GpuConvolutions(Context& context, Blas& blas) : context_(context), blas_(blas) {}

  void convolve(const Convolution& convolution) override {
    const ConvolutionShape& shape = convolution.shape;
    if (convolution.computed == Weight && shape.channels_last && shape.groups == 1 && shape.is_pointwise()) {
      // For this plain product, cuDNN may round partial sums to a half type without a note that it does.
      return context_.call_library([&] { blas_.multiply(cublas(), pointwise_product(convolution)); });
    }
    // Most of cuDNN's engines count elements in 32 bits, so a larger batch goes in parts.
    const std::int64_t image_size = shape.groups * shape.image_channels * shape.volume(&ConvolutionAxis::image);
    const std::int64_t output_size = shape.groups * shape.output_channels * shape.volume(&ConvolutionAxis::output);
    const std::int64_t most = std::numeric_limits<std::int32_t>::max() / std::max(image_size, output_size);
    const std::int64_t step = ceil_div(shape.batch, ceil_div(shape.batch, std::max<std::int64_t>(most, 1)));
    const auto bytes = static_cast<std::int64_t>(itemsize(shape.dtype));
    for (std::int64_t first = 0; first < shape.batch; first += step) {
      const std::array<void*, 3> data = {convolution.array<char>(Image) + first * image_size * bytes,
                                         convolution.array<char>(Weight),
                                         convolution.array<char>(Output) + first * output_size * bytes};
      DnnProblem problem = {.shape = shape,
                            .computed = convolution.computed,
                            .alignments = {alignment_of(data[0]), alignment_of(data[1]), alignment_of(data[2])},
                            .adds = first > 0 && convolution.computed == Weight,
                            .allows_tf32 = shape.dtype == float32 && tf32_enabled()};
      problem.shape.batch = std::min(step, shape.batch - first);
      problem.has_stand_in = convolution.computed == Weight && suits_weight_gradient_kernel(shape);
      bool is_solved = false;
      context_.call_library([&] { is_solved = solve(problem, data); });
      if (is_solved) continue;
      if (!problem.has_stand_in) fail<DeviceError>("conv: cuDNN has no repeatable algorithm for these shapes");
      return sum_weight_gradient(context_, convolution);
    }
  }

  bool takes_channels_last(DType dtype) const override { return dtype != float64; }

 private:
  bool solve(const DnnProblem& problem, const std::array<void*, 3>& data) {
    const std::scoped_lock lock(mutex_);
    if (handle_ == nullptr) {
      // A new handle uses the default stream.
      Handle made = nullptr;
      check_dnn(cudnn().create(&made));
      handle_ = made;
    }
    const auto attempt = [&](const DnnPlan& plan) {
      const Scratch workspace(context_, plan.workspace_bytes());
      return plan.run(handle_, data, workspace.data());
    };
    if (const auto known = plans_.find(problem); known != plans_.end()) {
      const std::optional<DnnPlan>& plan = known->second;
      return plan && attempt(*plan);
    }
    const auto plan = DnnPlan::find(handle_, problem, attempt);
    if (plans_.size() >= max_plans) plans_.clear();
    plans_.emplace(problem, plan);
    return plan.has_value();
  }

  Context& context_;
  Blas& blas_;
  std::mutex mutex_;
  Handle handle_ = nullptr;
  std::map<DnnProblem, std::optional<DnnPlan>> plans_;
};

}  // namespace

Convolutions& make_convolutions(Context& context, Blas& blas) { return *new GpuConvolutions(context, blas); }

}  // namespace strida::cuda
