// Orders and merges a program's axes, and works out which values vary along a row.
#include <algorithm>
#include <vector>

#include "core/per_thread.hpp"
#include "program/program.hpp"

namespace strida {
namespace {

template <class Visit>
void for_each_stream(Program& program, const Visit& visit) {
  for (Stream& stream : program.outputs) visit(stream);
  for (Stream& stream : program.inputs) visit(stream);
}

bool finds_positions(const Program& program) {
  return std::ranges::any_of(program.instructions, [](const Instruction& instruction) {
    return instruction.opcode == Opcode::Reduce && gives_position(instruction.reduction);
  });
}

// The kept axes and then the reduced ones, each from slowest to fastest, without those of length one.
Dims loop_order(Program& program, AxisMask reduced) {
  // A map follows its outputs. A reduction follows whatever runs along its rows, where the bytes are.
  struct Voters : std::vector<const Strides*> {};
  auto& voters = per_thread<Voters>();
  voters.clear();
  for (const bool along_rows : {true, false}) {
    for_each_stream(program, [&](const Stream& stream) {
      if (stream.varies_in_row == along_rows) voters.push_back(&stream.strides);
    });
  }
  const Dims by_stride = axis_order(program.shape, voters, true);

  Dims order;
  for (const std::int64_t axis : by_stride) {
    if (program.shape[axis] != 1 && !has_axis(reduced, axis)) order.push_back(axis);
  }
  const std::size_t kept = order.size();
  for (const std::int64_t axis : by_stride) {
    if (program.shape[axis] != 1 && has_axis(reduced, axis)) order.push_back(axis);
  }
  if (order.size() > kept + 1 && finds_positions(program)) std::sort(order.begin() + kept, order.end());
  return order;
}

bool can_merge(Program& program, std::size_t slow, std::size_t fast) {
  bool possible = true;
  for_each_stream(program, [&](const Stream& stream) {
    possible = possible && stream.strides[slow] == stream.strides[fast] * program.shape[fast] &&
               (stream.shifts.empty() || stream.shifts[fast] == 0);
  });
  return possible;
}

// A run of axes that becomes one.
struct MergedAxes {
  Shape shape;
  Dims slowest;
  Dims fastest;
  std::size_t kept_rank = 0;
};

MergedAxes merge_axes(Program& program, const Dims& order, AxisMask reduced) {
  MergedAxes merged;
  for (const std::int64_t axis : order) {
    const bool joins = !merged.shape.empty() && has_axis(reduced, axis) == has_axis(reduced, merged.fastest.back()) &&
                       can_merge(program, merged.fastest.back(), axis);
    if (joins) {
      merged.shape.back() *= program.shape[axis];
      merged.fastest.back() = axis;
      continue;
    }
    merged.shape.push_back(program.shape[axis]);
    merged.slowest.push_back(axis);
    merged.fastest.push_back(axis);
    if (!has_axis(reduced, axis)) ++merged.kept_rank;
  }
  return merged;
}

void rearrange_axes(Program& program, AxisMask reduced) {
  const MergedAxes merged = merge_axes(program, loop_order(program, reduced), reduced);
  for_each_stream(program, [&](Stream& stream) {
    Strides strides;
    Dims shifts;
    for (std::size_t axis = 0; axis < merged.shape.size(); ++axis) {
      strides.push_back(stream.strides[merged.fastest[axis]]);
      if (stream.shifts.empty()) continue;
      const std::int64_t slowest = merged.slowest[axis];
      shifts.push_back(stream.shifts[slowest] * (merged.shape[axis] / program.shape[slowest]));
    }
    if (merged.shape.empty()) strides.push_back(1);
    stream.strides = strides;
    stream.shifts = shifts;
  });
  program.shape = merged.shape.empty() ? Shape{1} : merged.shape;
  program.kept_rank = merged.shape.empty() ? 1 : merged.kept_rank;
}

void mark_streams(Program& program, AxisMask reduced) {
  for_each_stream(program, [&](Stream& stream) {
    stream.varies_in_row = false;
    for (std::size_t axis = 0; axis < program.rank(); ++axis) {
      if (has_axis(reduced, axis) && stream.strides[axis] != 0) stream.varies_in_row = true;
    }
  });
}

void assign_stages(Program& program) {
  program.form = Form::Reduce;
  for (Instruction& instruction : program.instructions) {
    const bool reads = instruction.opcode == Opcode::Load || instruction.opcode == Opcode::Index;
    instruction.varies_in_row = reads && program.inputs[instruction.slot].varies_in_row;
    instruction.stage = 0;
    for (int i = 0; i < instruction.arity(); ++i) {
      const Instruction& argument = program.instructions[instruction.args[i]];
      instruction.varies_in_row = instruction.varies_in_row || argument.varies_in_row;
      instruction.stage = std::max(instruction.stage, argument.stage);
    }
    if (instruction.stage > 0 && (instruction.varies_in_row || instruction.opcode == Opcode::Reduce)) {
      program.form = Form::Row;
    }
    if (instruction.opcode == Opcode::Reduce) {
      instruction.varies_in_row = false;
      ++instruction.stage;
    }
  }
  for (const Stream& output : program.outputs) {
    if (output.varies_in_row && program.instructions[output.value].stage > 0) program.form = Form::Row;
  }
}

}  // namespace

void normalize(Program& program, AxisMask reduced) {
  program.form = Form::Map;
  if (reduced != 0) {
    mark_streams(program, reduced);
    assign_stages(program);
  }
  if (program.rank() == 1 && program.shape[0] > 1) {
    program.kept_rank = reduced == 0 ? 1 : 0;
    return;
  }
  rearrange_axes(program, reduced);
}

}  // namespace strida
