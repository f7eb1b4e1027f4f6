// Describes a convolution to cuDNN, and chooses among the engines that its heuristics offer. Nothing is timed, so the
// choice, and with it every bit of the result, is the same in each run.
#include "cuda/dnn_plan.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "cuda/shortage.hpp"

namespace strida::cuda {
namespace {

using namespace dnn;

constexpr std::array<std::int64_t, 3> tensor_ids = {1, 2, 3};

/// One of cuDNN's objects: its attributes are set, then it is finalised, and then it can be read and used.
class Descriptor {
 public:
  explicit Descriptor(int kind) {
    Handle made = nullptr;
    check_dnn(cudnn().create_descriptor(kind, &made));
    handle_.reset(made);
  }

  Handle handle() const { return handle_.get(); }

  void set(int name, int type, std::size_t count, const void* values) const {
    check_dnn(cudnn().set_attribute(handle(), name, type, static_cast<std::int64_t>(count), values));
  }
  template <class T>
  void set(int name, int type, T value) const {
    set(name, type, 1, static_cast<const void*>(&value));
  }
  void set(int name, const Dims& values) const { set(name, type_int64, values.size(), values.data()); }
  void set(int name, const Descriptor& other) const { set(name, type_descriptor, other.handle()); }

  void finalize() const { check_dnn(cudnn().finalize(handle())); }
  /// False if cuDNN refuses what the attributes ask for.
  bool try_to_finalize() const {
    const Status status = cudnn().finalize(handle());
    if (status == status_out_of_memory) check_dnn(status);
    return status == 0;
  }

  /// Gives the number of values that there are, of which at most `room` are stored.
  std::size_t get(int name, int type, std::size_t room, void* values) const {
    std::int64_t count = 0;
    check_dnn(cudnn().get_attribute(handle(), name, type, static_cast<std::int64_t>(room), &count, values));
    return static_cast<std::size_t>(count);
  }

 private:
  struct Destroy {
    void operator()(Handle handle) const { cudnn().destroy_descriptor(handle); }
  };

  std::unique_ptr<void, Destroy> handle_;
};

int data_type(DType dtype) {
  if (dtype == float16) return data_float16;
  if (dtype == bfloat16) return data_bfloat16;
  return dtype == float32 ? data_float32 : data_float64;
}

/// cuDNN takes two spatial axes or three.
Dims along_axes(const ConvolutionShape& shape, std::int64_t ConvolutionAxis::* member, Dims values = {}) {
  for (std::size_t axis = shape.axes[0] == ConvolutionAxis() ? 1 : 0; axis < shape.axes.size(); ++axis) {
    values.push_back(shape.axes[axis].*member);
  }
  return values;
}

/// cuDNN infers the groups from the numbers of channels.
std::array<Shape, 3> tensor_shapes(const ConvolutionShape& shape) {
  const std::int64_t output_channels = shape.groups * shape.output_channels;
  return {along_axes(shape, &ConvolutionAxis::image, {shape.batch, shape.groups * shape.image_channels}),
          along_axes(shape, &ConvolutionAxis::window, {output_channels, shape.image_channels}),
          along_axes(shape, &ConvolutionAxis::output, {shape.batch, output_channels})};
}

Descriptor describe_tensor(const DnnProblem& problem, std::size_t role) {
  const Shape shape = tensor_shapes(problem.shape)[role];
  const Dims channels_last = shape.size() == 4 ? Dims{0, 2, 3, 1} : Dims{0, 2, 3, 4, 1};
  Descriptor tensor(kind_tensor);
  tensor.set(tensor_data_type, type_data_type, data_type(problem.shape.dtype));
  tensor.set(tensor_shape, shape);
  tensor.set(tensor_strides, problem.shape.channels_last ? dense_strides(shape, channels_last) : c_strides(shape));
  tensor.set(tensor_id, type_int64, tensor_ids[role]);
  tensor.set(tensor_alignment, type_int64, std::int64_t{problem.alignments[role]});
  tensor.finalize();
  return tensor;
}

Descriptor describe_window(const ConvolutionShape& shape) {
  const Dims padding = along_axes(shape, &ConvolutionAxis::padding);
  Descriptor window(kind_convolution);
  window.set(convolution_sum_type, type_data_type, shape.dtype == float64 ? data_float64 : data_float32);
  window.set(convolution_mode, type_convolution_mode, cross_correlation);
  window.set(convolution_rank, type_int64, static_cast<std::int64_t>(padding.size()));
  window.set(convolution_padding_before, padding);
  window.set(convolution_padding_after, padding);
  window.set(convolution_dilations, along_axes(shape, &ConvolutionAxis::dilation));
  window.set(convolution_strides, along_axes(shape, &ConvolutionAxis::stride));
  window.finalize();
  return window;
}

/// The attributes of the operation that computes one role.
struct OperationNames {
  int kind;
  int alpha;
  int beta;
  int window;
  std::array<int, 3> tensors;
};

constexpr std::array<OperationNames, 3> operation_names = {{
    {kind_backward_data,
     backward_data_alpha,
     backward_data_beta,
     backward_data_convolution,
     {backward_data_image, backward_data_weight, backward_data_output}},
    {kind_backward_filter,
     backward_filter_alpha,
     backward_filter_beta,
     backward_filter_convolution,
     {backward_filter_image, backward_filter_weight, backward_filter_output}},
    {kind_forward, forward_alpha, forward_beta, forward_convolution, {forward_image, forward_weight, forward_output}},
}};

/// A graph of one operation, with all that it refers to.
class Graph {
 public:
  Graph(Handle handle, const DnnProblem& problem)
      : tensors_{describe_tensor(problem, 0), describe_tensor(problem, 1), describe_tensor(problem, 2)},
        window_(describe_window(problem.shape)),
        operation_(operation_names[static_cast<std::size_t>(problem.computed)].kind) {
    const OperationNames& names = operation_names[static_cast<std::size_t>(problem.computed)];
    for (std::size_t role = 0; role < tensors_.size(); ++role) operation_.set(names.tensors[role], tensors_[role]);
    operation_.set(names.window, window_);
    for (const auto& [name, factor] : {std::pair(names.alpha, 1.0), std::pair(names.beta, problem.adds ? 1.0 : 0.0)}) {
      if (problem.shape.dtype == float64) {
        operation_.set(name, type_double, factor);
      } else {
        operation_.set(name, type_float, static_cast<float>(factor));
      }
    }
    operation_.finalize();
    graph_.set(graph_operations, operation_);
    graph_.set(graph_handle, type_handle, handle);
    graph_.finalize();
  }

  /// Engines with their settings, in the order of the speed that cuDNN expects of them.
  std::vector<Descriptor> configurations(int mode) const {
    const Descriptor heuristics(kind_heuristics);
    heuristics.set(heuristics_graph, graph_);
    heuristics.set(heuristics_mode, type_heuristics_mode, mode);
    std::vector<Descriptor> found;
    if (!heuristics.try_to_finalize()) return found;
    std::vector<Handle> handles(heuristics.get(heuristics_results, type_descriptor, 0, nullptr));
    if (handles.empty()) return found;
    for (Handle& handle : handles) handle = found.emplace_back(kind_configuration).handle();
    const std::size_t count =
        heuristics.get(heuristics_results, type_descriptor, handles.size(), static_cast<void*>(handles.data()));
    while (found.size() > count) found.pop_back();
    return found;
  }

 private:
  std::array<Descriptor, 3> tensors_;
  Descriptor window_;
  Descriptor operation_;
  Descriptor graph_{kind_graph};
};

/// What cuDNN says of an engine's arithmetic.
class Notes {
 public:
  explicit Notes(const Descriptor& configuration) {
    const Descriptor engine(kind_engine);
    Handle handle = engine.handle();
    configuration.get(configuration_engine, type_descriptor, 1, static_cast<void*>(&handle));
    notes_.resize(std::min(engine.get(engine_notes, type_note, notes_.size(), notes_.data()), notes_.size()));
  }

  bool is_repeatable() const { return !has(note_nondeterministic); }
  bool keeps_precision(const DnnProblem& problem) const {
    // Tensor cores read float32 as TF32.
    if (has(note_tensor_core) && problem.shape.dtype == float32 && !problem.allows_tf32) return false;
    return !has(note_narrows_inputs) && !has(note_narrows_sums);
  }

 private:
  bool has(int note) const { return std::ranges::find(notes_, note) != notes_.end(); }

  std::vector<int> notes_ = std::vector<int>(32);
};

/// Room for engines that copy the arrays into another order. Those that transform them take several times more, and
/// are worth it only when there is much arithmetic to save.
std::size_t modest_workspace(const ConvolutionShape& shape) {
  constexpr double products_per_byte = 32;
  constexpr double most_for_transforms = 1 << 30;
  const std::array<Shape, 3> shapes = tensor_shapes(shape);
  const double products = static_cast<double>(element_count(shapes[2])) *
                          static_cast<double>(shape.image_channels * shape.volume(&ConvolutionAxis::window));
  auto bytes = static_cast<std::size_t>((16 << 20) + std::min(products / products_per_byte, most_for_transforms));
  for (const Shape& one : shapes) bytes += 2 * element_count(one) * itemsize(shape.dtype);
  return bytes;
}

}  // namespace

void check_dnn(Status status) {
  if (status == 0) return;
  if (status == status_out_of_memory) fail<OutOfMemoryError>("conv: out of GPU memory for cuDNN");
  require_room_for("cuDNN");
  std::array<char, 512> detail{};
  cudnn().last_error_text(detail.data(), detail.size() - 1);
  fail<DeviceError>("conv: cuDNN failed: {} {}", cudnn().error_text(status), detail.data());
}

struct DnnPlan::Parts {
  std::shared_ptr<const Graph> graph;
  Descriptor configuration;
  Descriptor plan;
};

std::optional<DnnPlan> DnnPlan::find(Handle handle, const DnnProblem& problem,
                                     FunctionRef<bool(const DnnPlan&)> attempt) {
  const auto graph = std::make_shared<const Graph>(handle, problem);
  std::multimap<std::int64_t, DnnPlan> greedy;
  for (const int mode : {mode_instant, mode_fallback}) {
    for (Descriptor& configuration : graph->configurations(mode)) {
      const Notes notes(configuration);
      if (!notes.keeps_precision(problem)) continue;
      // No stand-in matches tensor cores, which a later engine may use.
      if (!notes.is_repeatable() && (!problem.has_stand_in || problem.allows_tf32)) continue;
      Descriptor descriptor(kind_plan);
      descriptor.set(plan_handle, type_handle, handle);
      descriptor.set(plan_configuration, configuration);
      if (!descriptor.try_to_finalize()) continue;
      if (!notes.is_repeatable()) return std::nullopt;
      std::int64_t bytes = 0;
      descriptor.get(plan_workspace, type_int64, 1, &bytes);
      DnnPlan plan(std::make_shared<const Parts>(Parts{graph, std::move(configuration), std::move(descriptor)}),
                   static_cast<std::size_t>(bytes));
      if (plan.workspace_bytes() > modest_workspace(problem.shape)) {
        greedy.emplace(bytes, std::move(plan));
      } else if (attempt(plan)) {
        return plan;
      }
    }
  }
  for (const auto& [bytes, plan] : greedy) {
    if (attempt(plan)) return plan;
  }
  return std::nullopt;
}

bool DnnPlan::run(Handle handle, const std::array<void*, 3>& data, void* workspace) const {
  const Descriptor pack(kind_pack);
  pack.set(pack_pointers, type_pointer, data.size(), static_cast<const void*>(data.data()));
  pack.set(pack_ids, type_int64, tensor_ids.size(), tensor_ids.data());
  pack.set(pack_workspace, type_pointer, workspace);
  pack.finalize();
  const Status status = cudnn().execute(handle, parts_->plan.handle(), pack.handle());
  // The thousands are the kind of a status.
  if (status / 1000 == status_not_supported / 1000) return false;
  check_dnn(status);
  return true;
}

}  // namespace strida::cuda
