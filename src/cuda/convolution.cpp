// Convolution on the GPU: by cuDNN, with a plan kept for each problem, unless another kernel is better.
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
#include "cuda/shortage.hpp"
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

/// The one matrix product that a pointwise convolution is, if its positions are evenly spaced.
std::optional<MatrixProduct> as_product(const Convolution& convolution) {
  const ConvolutionShape& shape = convolution.shape;
  const std::int64_t positions = shape.batch * shape.volume(&ConvolutionAxis::output);
  const bool channels_last = shape.channels_last || positions == shape.batch;
  if (!shape.is_pointwise() || shape.groups > 1 || (!channels_last && shape.batch > 1)) return std::nullopt;
  const auto channels = [&](ConvolutionRole role) {
    return role == Image ? shape.image_channels : shape.output_channels;
  };
  const auto matrix = [&](ConvolutionRole role, bool rows_are_channels) -> MatrixOperand {
    return {convolution.array<void>(role),
            channels_last == rows_are_channels,
            channels_last ? channels(role) : positions,
            {}};
  };
  const auto product = [&](const MatrixOperand& left, const MatrixOperand& right, std::int64_t rows, std::int64_t inner,
                           std::int64_t columns) -> MatrixProduct {
    return {shape.dtype, {}, rows, inner, columns, left, right, convolution.array<void>(convolution.computed)};
  };
  const ConvolutionRole result = convolution.computed;
  if (result == Weight) {
    return product(matrix(Output, true), matrix(Image, false), channels(Output), positions, channels(Image));
  }
  const ConvolutionRole source = result == Image ? Output : Image;
  const MatrixOperand weight = {
      convolution.array<void>(Weight), channels_last == (result == Output), channels(Image), {}};
  return channels_last ? product(matrix(source, false), weight, positions, channels(source), channels(result))
                       : product(weight, matrix(source, true), channels(result), channels(source), positions);
}

/// Whether there is enough arithmetic to be worth a few more kernels.
bool is_large(const ConvolutionShape& shape) {
  const std::int64_t outputs = shape.batch * shape.output_channels * shape.volume(&ConvolutionAxis::output);
  const std::int64_t terms = shape.image_channels * shape.volume(&ConvolutionAxis::window);
  return static_cast<double>(outputs) * static_cast<double>(terms) >= 1 << 30;
}

class GpuConvolutions final : public Convolutions {
 public:
  GpuConvolutions(Context& context, Blas& blas) : context_(context), blas_(blas) {}

  void convolve(const Convolution& convolution) override {
    const ConvolutionShape& shape = convolution.shape;
    if (const auto product = as_product(convolution)) {
      // For a plain product, cuDNN may round partial sums to a half type without a note that it does.
      return context_.call_library([&] { blas_.multiply(cublas(), *product); });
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

  /// Without tensor cores, cuDNN's only quick repeatable engines for the image are transforms. Those need a stride of
  /// one, and pay only with many channels and with more than a small image or window.
  bool computes_image_by_columns(const ConvolutionShape& shape) const override {
    const std::int64_t taps = shape.volume(&ConvolutionAxis::window);
    const bool is_small = taps == 1 || (taps <= 9 && shape.volume(&ConvolutionAxis::image) <= 256);
    return shape.dtype == float32 && !tf32_enabled() && is_large(shape) &&
           (shape.volume(&ConvolutionAxis::stride) > 1 || shape.image_channels <= 4 || is_small);
  }

  /// Tensor cores take the channels of colour images far sooner in aligned groups, last in memory.
  std::int64_t padded_channels(const ConvolutionShape& shape, ConvolutionRole computed) const override {
    if (!is_half(shape.dtype) || shape.image_channels >= 4 || computed == Image || !is_large(shape)) return 0;
    return computed == Output ? 4 : 8;
  }

 private:
  bool solve(const DnnProblem& problem, const std::array<void*, 3>& data) {
    const std::scoped_lock lock(mutex_);
    if (handle_ == nullptr) {
      const auto create = cudnn().create;
      require_room_for("cuDNN");
      Handle made = nullptr;
      check_dnn(create(&made));
      handle_ = made;
    }
    if (stream_ != context_.stream()) check_dnn(cudnn().set_stream(handle_, context_.stream()));
    stream_ = context_.stream();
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
  /// The one that the handle is set to.
  Handle stream_ = nullptr;
  std::map<DnnProblem, std::optional<DnnPlan>> plans_;
};

}  // namespace

Convolutions& make_convolutions(Context& context, Blas& blas) { return *new GpuConvolutions(context, blas); }

}  // namespace strida::cuda
