// Convolution on the GPU, by cuDNN, with a plan kept for each problem.
#include "program/convolution.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <mutex>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "cuda/dnn_plan.hpp"
#include "cuda/routines.hpp"
#include "strida/cuda.hpp"

namespace strida::cuda {
namespace {

constexpr std::size_t max_plans = 4096;

std::uint8_t alignment_of(const void* data) {
  constexpr std::uintptr_t enough = 32;
  return static_cast<std::uint8_t>(1U << std::countr_zero(reinterpret_cast<std::uintptr_t>(data) | enough));
}

class GpuConvolutions final : public Convolutions {
 public:
  explicit GpuConvolutions(Context& context) : context_(context) {}

  /// Most of cuDNN's engines count elements in 32 bits, so a larger batch goes in parts.
  void convolve(const Convolution& convolution) override {
    const ConvolutionShape& shape = convolution.shape;
    const std::int64_t image_size = shape.groups * shape.image_channels * shape.volume(&ConvolutionAxis::image);
    const std::int64_t output_size = shape.groups * shape.output_channels * shape.volume(&ConvolutionAxis::output);
    const std::int64_t most = std::numeric_limits<std::int32_t>::max() / std::max(image_size, output_size);
    const std::int64_t step = ceil_div(shape.batch, ceil_div(shape.batch, std::max<std::int64_t>(most, 1)));
    const auto bytes = static_cast<std::int64_t>(itemsize(shape.dtype));
    for (std::int64_t first = 0; first < shape.batch; first += step) {
      const std::array<void*, 3> data = {
          convolution.array<char>(ConvolutionRole::Image) + first * image_size * bytes,
          convolution.array<char>(ConvolutionRole::Weight),
          convolution.array<char>(ConvolutionRole::Output) + first * output_size * bytes};
      DnnProblem problem = {.shape = shape,
                            .computed = convolution.computed,
                            .alignments = {alignment_of(data[0]), alignment_of(data[1]), alignment_of(data[2])},
                            .adds = first > 0 && convolution.computed == ConvolutionRole::Weight,
                            .allows_tf32 = shape.dtype == float32 && tf32_enabled()};
      problem.shape.batch = std::min(step, shape.batch - first);
      context_.call_library([&] { solve(problem, data); });
    }
  }

  bool takes_channels_last(DType dtype) const override { return dtype != float64; }

 private:
  void solve(const DnnProblem& problem, const std::array<void*, 3>& data) {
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
    if (const auto known = plans_.find(problem); known != plans_.end() && attempt(known->second)) return;
    const auto plan = DnnPlan::find(handle_, problem, attempt);
    if (!plan) fail<DeviceError>("conv: cuDNN has no repeatable algorithm for these shapes");
    if (plans_.size() >= max_plans) plans_.clear();
    plans_.insert_or_assign(problem, *plan);
  }

  Context& context_;
  std::mutex mutex_;
  Handle handle_ = nullptr;
  std::map<DnnProblem, DnnPlan> plans_;
};

}  // namespace

Convolutions& make_convolutions(Context& context) { return *new GpuConvolutions(context); }

}  // namespace strida::cuda
