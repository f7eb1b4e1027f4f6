#include "cuda/pooling.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "cuda/kernels/pooling_parameters.hpp"
#include "cuda/parameters.hpp"
#include "cuda/routines.hpp"
#include "program/pooling.hpp"

namespace strida::cuda {
namespace {

using rules::WindowAxis;
using rules::WindowCall;
using rules::WindowWork;

bool uses_halving(WindowWork work, DType dtype, const WindowCall& call) {
  return call.halves(work) && reinterpret_cast<std::uintptr_t>(call.image) % (2 * itemsize(dtype)) == 0;
}

bool needs_wide_indices(WindowWork work, const WindowCall& call) {
  const long long values = call.windows_in_plane() * (work == WindowWork::Fold ? call.taps() : 1);
  long long largest = call.planes * std::max(call.plane_size(), values);
  for (const WindowAxis& axis : call.axes) largest = std::max(largest, axis.length + 2 * axis.padding);
  return largest > std::numeric_limits<std::int32_t>::max();
}

PoolingDivisor divisor_of(std::int64_t value, bool is_wide) {
  std::array<std::int64_t, 3> words{};
  put_divisor(words.data(), value, is_wide);
  return {words[0], words[1], words[2]};
}

class GpuPooling final : public Pooling {
 public:
  explicit GpuPooling(Context& context) : context_(context) {}

  void run(WindowWork work, DType dtype, const WindowCall& call) override {
    const bool counts_elements = rules::writes_image(work) && !uses_halving(work, dtype, call);
    const bool is_wide = needs_wide_indices(work, call);
    PoolingParameters parameters{};
    parameters.call = call;
    parameters.count = call.planes * (counts_elements ? call.plane_size() : call.windows_in_plane());
    for (int axis = 0; axis < 3; ++axis) {
      const WindowAxis& along = call.axes[axis];
      parameters.lengths[axis] = divisor_of(counts_elements ? along.length : along.windows, is_wide);
      parameters.strides[axis] = divisor_of(along.stride, is_wide);
      parameters.dilations[axis] = divisor_of(along.dilation, is_wide);
    }
    launch(context_, pooling_kernel(work, dtype, call),
           {.blocks = ceil_div(parameters.count, pooling_threads), .overlaps = true}, &parameters);
  }

 private:
  Context& context_;
};

}  // namespace

Handwritten pooling_kernel(WindowWork work, DType dtype, const WindowCall& call) {
  static constexpr std::array<std::string_view, 3> files = {"pooling_rules.hpp", "pooling_parameters.hpp",
                                                            "pooling.cuh"};
  const std::string_view index = needs_wide_indices(work, call) ? "i64" : "i32";
  const auto is_used = [](const WindowAxis& axis) { return axis.length > 1 || axis.padding > 0; };
  const int rank = is_used(call.axes[0]) ? 3 : 2;
  return {.files = files,
          .type = uses_halving(work, dtype, call)
                      ? fmt::format("Halving<{}, {}, {}>", static_cast<int>(work), type_name(dtype), index)
                      : fmt::format("{}<{}, {}, {}, {}, {}>", rules::writes_image(work) ? "ToImage" : "FromImage",
                                    static_cast<int>(work), type_name(dtype), call.has_narrow_winners() ? "u8" : "i32",
                                    index, rank),
          .threads = pooling_threads};
}

Pooling& make_pooling(Context& context) { return *new GpuPooling(context); }

}  // namespace strida::cuda
