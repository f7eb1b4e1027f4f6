#include "program/program.hpp"

#include <algorithm>
#include <type_traits>

namespace strida {

static_assert(std::has_unique_object_representations_v<Instruction>, "back ends hash an instruction's bytes");

std::int64_t Program::row_count() const {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < kept_rank; ++axis) count *= shape[axis];
  return count;
}

std::int64_t Program::row_length() const {
  std::int64_t length = 1;
  for (std::size_t axis = kept_rank; axis < rank(); ++axis) length *= shape[axis];
  return length;
}

void Program::clear() {
  instructions.clear();
  inputs.clear();
  outputs.clear();
  constants.clear();
}

bool applies_any(const Program& program, bool (*test)(Primitive)) {
  return std::ranges::any_of(program.instructions, [&](const Instruction& step) {
    return step.opcode == Opcode::Apply && test(step.primitive);
  });
}

std::size_t interleaved_outputs(const Program& program, std::size_t first) {
  const Stream& lead = program.outputs[first];
  const std::int64_t parts = lead.strides.back();
  if (parts < 2 || first + static_cast<std::size_t>(parts) > program.outputs.size()) return 1;
  for (std::size_t part = 1; part < static_cast<std::size_t>(parts); ++part) {
    const Stream& other = program.outputs[first + part];
    const bool follows = other.data == static_cast<std::byte*>(lead.data) + part * itemsize(lead.dtype);
    if (!follows || other.dtype != lead.dtype || other.strides != lead.strides) return 1;
  }
  return static_cast<std::size_t>(parts);
}

}  // namespace strida
