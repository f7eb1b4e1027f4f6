// Builds programs by hand, and sets the number of threads for a scope.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "../thread_count.hpp"
#include "cpu/backend.hpp"
#include "program/program.hpp"

namespace strida::cpu {

class Builder {
 public:
  explicit Builder(const Shape& shape, AxisMask reduced = 0) : reduced_(reduced) { program.shape = shape; }

  template <Element T>
  ValueId load(T* data, const Strides& strides, const Dims& shifts = {}) {
    return read(Opcode::Load, {.data = data, .dtype = dtype_of<T>, .strides = strides, .shifts = shifts});
  }

  ValueId index(std::int64_t origin, const Strides& strides, const Dims& shifts = {}) {
    return read(Opcode::Index, {.dtype = int64, .strides = strides, .shifts = shifts, .origin = origin});
  }

  template <Element T>
  ValueId constant(T value) {
    program.constants.push_back(Scalar::typed(value));
    return add({.opcode = Opcode::Constant,
                .dtype = dtype_of<T>,
                .slot = static_cast<std::uint16_t>(program.constants.size() - 1)});
  }

  ValueId cast(ValueId value, DType dtype) { return add({.opcode = Opcode::Cast, .dtype = dtype, .args = {value}}); }

  ValueId apply(Primitive primitive, std::initializer_list<ValueId> args) {
    Instruction instruction = {.opcode = Opcode::Apply, .primitive = primitive};
    std::ranges::copy(args, instruction.args.begin());
    instruction.dtype = result_dtype(primitive, program.instructions[instruction.args[args.size() - 1]].dtype);
    return add(instruction);
  }

  ValueId reduce(Reduction reduction, ValueId value) {
    const DType dtype = gives_position(reduction) ? int64 : program.instructions[value].dtype;
    return add({.opcode = Opcode::Reduce, .dtype = dtype, .reduction = reduction, .args = {value}});
  }

  template <Element T>
  void store(ValueId value, T* data, const Strides& strides) {
    program.outputs.push_back({.data = data, .dtype = dtype_of<T>, .strides = strides, .shifts = {}, .value = value});
  }

  void run() const {
    Program normal = program;
    normalize(normal, reduced_);
    backend().run(normal);
  }

  Program program;

 private:
  ValueId add(const Instruction& instruction) {
    program.instructions.push_back(instruction);
    return static_cast<ValueId>(program.instructions.size() - 1);
  }

  ValueId read(Opcode opcode, const Stream& stream) {
    program.inputs.push_back(stream);
    return add(
        {.opcode = opcode, .dtype = stream.dtype, .slot = static_cast<std::uint16_t>(program.inputs.size() - 1)});
  }

  AxisMask reduced_;
};

}  // namespace strida::cpu
