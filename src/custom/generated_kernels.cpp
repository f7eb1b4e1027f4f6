// ElementwiseKernel and ReductionKernel: the shapes of a call.
#include <algorithm>

#include "cuda/custom_map.hpp"
#include "cuda/custom_reduction.hpp"
#include "custom/binding.hpp"
#include "custom/reduced_shape.hpp"
#include "ops/checks.hpp"
#include "strida/cuda_kernels.hpp"

namespace strida::cuda {
namespace {

int output_count(const CustomDefinition& definition) {
  return static_cast<int>(definition.parameters.size() - custom::input_count(definition));
}

std::string c_type_of(std::string type) {
  const auto* const named = std::ranges::find_if(all_dtypes, [&](DType dtype) { return to_string(dtype) == type; });
  return named != all_dtypes.end() ? std::string(custom_type_name(*named)) : std::move(type);
}

}  // namespace

struct ElementwiseKernel::State : CustomMap {
  using CustomMap::CustomMap;
};

ElementwiseKernel::ElementwiseKernel(const std::string& in_params, const std::string& out_params, std::string operation,
                                     ElementwiseKernelOptions options)
    : state_(std::make_shared<State>(custom::define("ElementwiseKernel", std::move(options.name), in_params, out_params,
                                                    std::move(options.preamble), std::move(options.options)),
                                     MapCode{std::move(operation), std::move(options.loop_prep),
                                             std::move(options.after_loop), options.reduce_dims})) {
  for (const CustomParameter& parameter : state_->definition().parameters) {
    if (parameter.name == "i" || parameter.placeholder == 'i') {
      fail<ValueError>("ElementwiseKernel: 'i' is the element's position, so a parameter cannot use that name");
    }
  }
}

std::vector<Array> ElementwiseKernel::operator()(const std::vector<Operand>& inputs,
                                                 const ElementwiseCallOptions& options) const {
  if (options.block_size && (*options.block_size < 1 || *options.block_size > 1024)) {
    fail<ValueError>("{}: block_size must be from 1 to 1024, but is {}", name(), *options.block_size);
  }
  custom::Binding binding(state_->definition(), inputs, options.out);
  const std::optional<Shape> broadcast = binding.broadcast_shape(true);
  if (broadcast && options.size) {
    fail<ValueError>("{}: size can be given only if every array is raw, but the shape is {}", name(), *broadcast);
  }
  if (!broadcast && !options.size) fail<ValueError>("{}: no array gives the shape, so size must be given", name());
  const Shape shape = broadcast ? *broadcast : Shape(*options.size);
  ops::check_shape(name(), shape, bool_);
  binding.prepare_outputs(shape, options.size.has_value());
  if (const std::int64_t size = element_count(shape); size > 0) {
    binding.separate_inputs(true);
    binding.turn_crossing_inputs();
    binding.run(size, [&](Context& context, std::span<const CustomArgument> arguments) {
      state_->launch(context, {arguments, shape, options.block_size});
    });
  }
  return binding.take_outputs();
}

const std::string& ElementwiseKernel::name() const noexcept { return state_->definition().name; }
int ElementwiseKernel::nin() const noexcept { return static_cast<int>(custom::input_count(state_->definition())); }
int ElementwiseKernel::nout() const noexcept { return output_count(state_->definition()); }

struct ReductionKernel::State : CustomReduction {
  using CustomReduction::CustomReduction;
};

ReductionKernel::ReductionKernel(const std::string& in_params, const std::string& out_params, std::string map_expr,
                                 std::string reduce_expr, std::string post_map_expr, std::string identity,
                                 ReductionKernelOptions options)
    : state_(
          std::make_shared<State>(custom::define("ReductionKernel", std::move(options.name), in_params, out_params,
                                                 std::move(options.preamble), std::move(options.options)),
                                  ReductionCode{std::move(map_expr), std::move(reduce_expr), std::move(post_map_expr),
                                                std::move(identity), c_type_of(std::move(options.reduce_type))})) {
  if (nin() == 0 || nout() == 0) fail<ValueError>("ReductionKernel: there must be an input and an output");
  for (const CustomParameter& parameter : state_->definition().parameters) {
    if (parameter.is_output && parameter.name == "a") {
      fail<ValueError>("ReductionKernel: 'a' is the reduced value, so an output cannot use that name");
    }
  }
}

std::vector<Array> ReductionKernel::operator()(const std::vector<Operand>& inputs,
                                               const ReductionCallOptions& options) const {
  custom::Binding binding(state_->definition(), inputs, options.out);
  const std::optional<Shape> shape = binding.broadcast_shape(false);
  if (!shape) fail<ValueError>("{}: an input must be an array that is not raw, to give the shape", name());
  const AxisMask reduced = ops::axis_mask(name(), options.axis, shape->size());
  const Shape result = custom::reduced_shape(*shape, reduced, options.keepdims);
  binding.prepare_outputs(result, false);
  if (element_count(result) > 0) {
    if (element_count(*shape) == 0 && !state_->has_identity()) {
      fail<ValueError>("{}: an empty axis of shape {} cannot be reduced with no identity", name(), *shape);
    }
    binding.separate_inputs(false);
    binding.run(element_count(*shape), [&](Context& context, std::span<const CustomArgument> arguments) {
      state_->launch(context, {arguments, *shape, reduced});
    });
  }
  return binding.take_outputs();
}

const std::string& ReductionKernel::name() const noexcept { return state_->definition().name; }
int ReductionKernel::nin() const noexcept { return static_cast<int>(custom::input_count(state_->definition())); }
int ReductionKernel::nout() const noexcept { return output_count(state_->definition()); }

}  // namespace strida::cuda
