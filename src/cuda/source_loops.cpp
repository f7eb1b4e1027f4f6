// Writes the Map, Rows and Columns kernels: a thread finds its outer position, then makes one pass over its share
// of the inner space for each stage of the program.
#include <algorithm>
#include <vector>

#include "cuda/source_writer.hpp"

namespace strida::cuda {
namespace {

// What one pass over the inner space does.
struct Pass {
  std::vector<ValueId> reductions;
  std::vector<std::size_t> outputs;
  /// For each value: whether the pass uses it, and whether it is the first pass to have it.
  std::vector<bool> uses;
  std::vector<bool> makes;
};

// See packs.cuh and random.cuh.
bool has_pack_form(const Instruction& step) {
  if (step.opcode != Opcode::Apply) return false;
  if (is_draw(step.primitive)) return !is_sampler(step.primitive);
  return step.dtype == float32 && (step.primitive == Primitive::Divide || step.primitive == Primitive::Sqrt);
}

class LoopWriter : SourceWriter {
 public:
  LoopWriter(const Program& program, const Schedule& schedule, std::string& text);
  void write();

 private:
  bool is_columns() const { return shape_.kind == KernelKind::Columns; }
  bool is_map() const { return shape_.kind == KernelKind::Map; }
  bool is_tiled() const { return shape_.tile != 0; }
  int step_size() const { return shape_.lanes * shape_.unroll; }
  bool is_inner(std::size_t stream) const { return (streams_[stream].moves & inner_axes_) != 0; }
  std::string state_type(ValueId id) const;
  std::string name_of(ValueId id, std::string_view j = "j") const;
  std::string across_pack(FunctionRef<std::string(const std::string&)> at) const;
  Pass plan_pass(int stage, const std::vector<Pass>& earlier) const;

  void write_position();
  void write_outer_values(int stage);
  void write_outer_stores();
  void write_pass(std::size_t stage);
  void declare_inner_values(std::size_t stage);
  void write_step(std::size_t stage);
  std::string write_place_in_tile(bool along_tile_axis);
  void write_tiled_loads(const Pass& pass);
  void write_tile_exchange(const Pass& pass);
  void write_loads(const Pass& pass);
  void write_inner_values(std::size_t stage);
  void write_inner_value(ValueId id, std::size_t stage);
  void write_inner_stores(const Pass& pass);
  void write_merge(ValueId id);
  void write_merge_of_blocks(const Pass& pass);
  bool is_carried(ValueId id, std::size_t stage) const;

  AxisMask outer_axes_;
  AxisMask inner_axes_;
  /// For each value: whether it changes over the inner space.
  std::vector<bool> inner_;
  std::vector<Pass> passes_;
};

LoopWriter::LoopWriter(const Program& program, const Schedule& schedule, std::string& text)
    : SourceWriter(program, schedule, text), outer_axes_(axis_bit(shape_.outer_rank) - 1), inner_axes_(~outer_axes_) {
  int last_stage = 0;
  for (ValueId id = 0; id < value_count(); ++id) {
    const Instruction& step = instruction(id);
    bool inner = reads_stream(id) && is_inner(step.slot);
    for (int i = 0; i < step.arity(); ++i) inner = inner || inner_[step.args[i]];
    inner_.push_back(inner && step.opcode != Opcode::Reduce);
    last_stage = std::max<int>(last_stage, step.stage);
  }
  for (int stage = 0; stage <= last_stage; ++stage) passes_.push_back(plan_pass(stage, passes_));
}

Pass LoopWriter::plan_pass(int stage, const std::vector<Pass>& earlier) const {
  Pass pass;
  pass.uses.resize(value_count());
  pass.makes.resize(value_count());
  for (ValueId id = 0; id < value_count(); ++id) {
    if (instruction(id).opcode != Opcode::Reduce || instruction(id).stage != stage + 1) continue;
    pass.reductions.push_back(id);
    pass.uses[instruction(id).args[0]] = true;
  }
  for (std::size_t stream = shape_.inputs; stream < streams_.size(); ++stream) {
    if (!is_inner(stream) || instruction(streams_[stream].value).stage != stage) continue;
    pass.outputs.push_back(stream);
    pass.uses[streams_[stream].value] = true;
  }
  for (ValueId id = value_count(); id-- > 0;) {
    pass.uses[id] = pass.uses[id] && inner_[id];
    const bool is_held = shape_.resident && std::ranges::any_of(earlier, [&](const Pass& one) { return one.uses[id]; });
    pass.makes[id] = pass.uses[id] && !is_held;
    if (!pass.makes[id]) continue;
    for (int i = 0; i < instruction(id).arity(); ++i) pass.uses[instruction(id).args[i]] = true;
  }
  return pass;
}

// Whether a computed value must outlive its pass, in registers.
bool LoopWriter::is_carried(ValueId id, std::size_t stage) const {
  return shape_.resident && !reads_stream(id) &&
         std::any_of(passes_.begin() + static_cast<std::ptrdiff_t>(stage) + 1, passes_.end(),
                     [&](const Pass& later) { return later.uses[id]; });
}

std::string LoopWriter::state_type(ValueId id) const {
  return fmt::format("reduce_{}<{}, I>", name(instruction(id).reduction), type_of(instruction(id).args[0]));
}

// A value at element `j` of the thread's pack.
std::string LoopWriter::name_of(ValueId id, std::string_view j) const {
  if (instruction(id).opcode == Opcode::Constant) return fmt::format("v{}", id);
  return fmt::format("v{}[{}]", id, inner_[id] || is_columns() ? j : "0");
}

// A value at each element of the pack, as a braced list.
std::string LoopWriter::across_pack(FunctionRef<std::string(const std::string&)> at) const {
  std::string list = "{";
  for (int j = 0; j < shape_.pack; ++j) list += (j == 0 ? "" : ", ") + at(std::to_string(j));
  return list + "}";
}

void LoopWriter::write_position() {
  if (is_columns()) {
    line("const int slot = threadIdx.x % {0}, lane = threadIdx.x / {0};", shape_.slots);
  } else {
    line("const int slot = threadIdx.x / {0}, lane = threadIdx.x % {0};", shape_.lanes);
  }
  if (shape_.split) {
    const std::string_view slow = is_columns() ? "part" : "tile";
    line("const I {} = {};", slow, quotient("I(blockIdx.x)", ParameterLayout::block_divisor));
    line("const I {} = I(blockIdx.x) - {} * {};", is_columns() ? "tile" : "part", slow,
         word(ParameterLayout::block_divisor));
  } else {
    line("const I {} = blockIdx.x, {} = 0;", is_map() ? "part" : "tile", is_map() ? "tile" : "part");
  }
  line("const I begin = part * {};",
       is_map() || is_tiled() ? std::to_string(step_size()) : word(ParameterLayout::chunk));
  if (shape_.split && !is_map() && !is_tiled()) {
    line("const I end = begin + lesser({}, {} - begin);", word(ParameterLayout::chunk),
         word(ParameterLayout::inner_count));
  } else {
    line("const I end = {};", word(ParameterLayout::inner_count));
  }

  // A thread past the last row repeats it without storing, since every thread must reach the barriers.
  if (is_map() && shape_.outer_rank == 0) {
    line("constexpr bool exists = true;");
  } else {
    line("const I row = tile * {} + slot;", shape_.slots);
    line("const bool exists = row < {};", word(ParameterLayout::outer_count));
    decode(fmt::format("exists ? row : {} - 1", word(ParameterLayout::outer_count)), 0, shape_.outer_rank);
  }
  if (is_columns()) line("c{} *= {};", shape_.packed_axis(), shape_.pack);
  if (is_columns() && shape_.ragged) {
    line("const int width = lesser<I>({}, {} - c{});", shape_.pack, word(ParameterLayout::extent(shape_.packed_axis())),
         shape_.packed_axis());
  } else {
    line("constexpr int width = {};", shape_.width());
  }
  for (std::size_t stream = 0; stream < streams_.size(); ++stream) declare_stream(stream, outer_axes_);
}

void LoopWriter::write_outer_values(int stage) {
  for (ValueId id = 0; id < value_count(); ++id) {
    const Instruction& step = instruction(id);
    if (inner_[id] || step.stage != stage || step.opcode == Opcode::Constant) continue;
    std::string value;
    if (step.opcode == Opcode::Reduce) {
      value = fmt::format("state{}[j].result()", id);
    } else if (reads_stream(id)) {
      value = fmt::format("{}(data{} + (j < width ? j : 0) * {})", step.opcode == Opcode::Load ? "load_one" : "",
                          step.slot, stride(step.slot, shape_.packed_axis()));
    } else {
      value = expression(id, [&](ValueId argument) { return name_of(argument); });
    }
    line("{} v{}[{}];", type_of(id), id, shape_.width());
    unrolled("j", shape_.width(), [&] { line("v{}[j] = {};", id, value); });
  }
}

void LoopWriter::write_outer_stores() {
  for (std::size_t stream = shape_.inputs; stream < streams_.size(); ++stream) {
    if (is_inner(stream)) continue;
    unrolled("j", shape_.width(), [&] {
      line("if (exists && lane == 0 && j < width) data{}[j * {}] = {};", stream, stride(stream, shape_.packed_axis()),
           name_of(streams_[stream].value));
    });
  }
}

void LoopWriter::declare_inner_values(std::size_t stage) {
  for (ValueId id = 0; id < value_count(); ++id) {
    if (!passes_[stage].makes[id]) continue;
    const Instruction& step = instruction(id);
    if (step.opcode == Opcode::Load) {
      const int count = streams_[step.slot].motion == Motion::Still ? 1 : shape_.pack;
      line("Pack<{}, {}> in{}[{}];", type_of(id), count, id, shape_.unroll);
    } else if (step.opcode == Opcode::Index) {
      line("i64 in{}[{}];", id, shape_.unroll);
    } else if (is_carried(id, stage)) {
      line("{} held{}[{}][{}];", type_of(id), id, shape_.unroll, shape_.pack);
    }
  }
}

// Declares the coordinates of the thread's element `u` of this step's tile, and returns the test that it exists.
std::string LoopWriter::write_place_in_tile(bool along_tile_axis) {
  const std::size_t last = shape_.packed_axis();
  declare_tile_position(along_tile_axis);
  decode(fmt::format("first / {}", step_size()), shape_.outer_rank, shape_.rank);
  line("c{0} = c{0} * {1} + y;", shape_.tile_axis, shape_.tile);
  line("c{0} = c{0} * {1} + x;", last, shape_.tile);
  return fmt::format("c{} < {} && c{} < {}", shape_.tile_axis, word(ParameterLayout::extent(shape_.tile_axis)), last,
                     word(ParameterLayout::extent(last)));
}

void LoopWriter::write_tiled_loads(const Pass& pass) {
  const std::string in_range = write_place_in_tile(true);
  for (ValueId id = 0; id < value_count(); ++id) {
    if (!pass.makes[id] || !is_tiled_load(id)) continue;
    const std::size_t stream = instruction(id).slot;
    line("load<{}>(in{}[u], data{} + ({}), {});", streams_[stream].alignment, id, stream, offset(stream, inner_axes_),
         in_range);
  }
}

// Hands each element of the tiled inputs from the thread that loaded it to the one that uses it.
void LoopWriter::write_tile_exchange(const Pass& pass) {
  for (const bool to_tile : {true, false}) {
    unrolled("u", shape_.unroll, [&] {
      declare_tile_position(to_tile);
      for (ValueId id = 0; id < value_count(); ++id) {
        if (!pass.makes[id] || !is_tiled_load(id)) continue;
        if (to_tile) {
          line("tile{0}[x][y] = in{0}[u].get(0);", id);
        } else {
          line("in{0}[u] = {{}}; in{0}[u].set(0, tile{0}[x][y]);", id);
        }
      }
    });
    line("__syncthreads();");
  }
}

// Every load is issued before any value is used, so that they are all in flight together.
void LoopWriter::write_loads(const Pass& pass) {
  const std::size_t packed = shape_.packed_axis();
  std::string in_range = "index < end";
  if (is_tiled()) {
    in_range = write_place_in_tile(false);
  } else {
    line("const I index = first + u * {};", shape_.lanes);
    decode("index", shape_.outer_rank, shape_.rank);
  }
  if (!is_columns()) line("c{} *= {};", packed, shape_.pack);
  const std::string full = is_columns()    ? "width"
                           : shape_.ragged ? fmt::format("lesser<I>({}, {} - c{})", shape_.pack,
                                                         word(ParameterLayout::extent(packed)), packed)
                                           : std::to_string(shape_.pack);
  line("count[u] = {} ? {} : 0;", in_range, full);

  for (ValueId id = 0; id < value_count(); ++id) {
    if (!pass.makes[id] || !reads_stream(id) || is_tiled_load(id)) continue;
    const std::size_t stream = instruction(id).slot;
    const std::string address = fmt::format("data{} + ({})", stream, offset(stream, inner_axes_));
    if (is_index(stream)) {
      line("in{}[u] = {};", id, address);
    } else if (streams_[stream].motion == Motion::Unaligned) {
      line("load_unaligned(in{}[u], {}, count[u]);", id, address);
    } else {
      line("load<{}>(in{}[u], {}, count[u]);", streams_[stream].alignment, id, address);
    }
  }
  for (const std::size_t stream : pass.outputs) {
    if (streams_[stream].motion != Motion::Interleaved) line("place{}[u] = {};", stream, offset(stream, inner_axes_));
  }
  if (pass.reductions.empty()) return;
  line("I position = c{};", shape_.outer_rank);
  for (std::size_t axis = shape_.outer_rank + 1U; axis < shape_.rank; ++axis) {
    line("position = position * {} + c{};", word(ParameterLayout::extent(axis)), axis);
  }
  const int along_row = is_columns() ? 1 : shape_.pack;
  unrolled("j", along_row, [&] {
    line("valid[u * {} + j] = {} < count[u];", along_row, shape_.ragged ? "j" : "0");
    line("at[u * {} + j] = position + j;", along_row);
  });
}

// Each instruction is done for the whole pack before the next, so that its elements share the fetch of a scalar.
void LoopWriter::write_inner_value(ValueId id, std::size_t stage) {
  const Instruction& step = instruction(id);
  const bool is_held = !reads_stream(id) && !passes_[stage].makes[id];
  if (!is_held && shape_.pack > 1 && has_pack_form(step)) {
    std::string arguments;
    for (int i = 0; i < step.arity(); ++i) {
      arguments += ", " + across_pack([&](const std::string& j) { return name_of(step.args[i], j); });
    }
    line("{4} v{0}[{1}]; pack_{2}(v{0}{3});", id, shape_.pack, info(step.primitive).name, arguments, type_of(id));
  } else {
    line("const {} v{}[] = {};", type_of(id), id, across_pack([&](const std::string& j) {
           if (step.opcode == Opcode::Load) {
             return fmt::format("in{}[u].get({})", id, streams_[step.slot].motion == Motion::Still ? "0" : j);
           }
           if (step.opcode == Opcode::Index) {
             return fmt::format("in{}[u] + {} * {}", id, j, stride(step.slot, shape_.packed_axis()));
           }
           if (is_held) return fmt::format("held{}[u][{}]", id, j);
           return expression(id, [&](ValueId argument) { return name_of(argument, j); });
         }));
  }
  if (!is_held && is_carried(id, stage)) {
    unrolled("j", shape_.pack, [&] { line("held{0}[u][j] = v{0}[j];", id); });
  }
}

void LoopWriter::write_inner_values(std::size_t stage) {
  const Pass& pass = passes_[stage];
  for (ValueId id = 0; id < value_count(); ++id) {
    if (pass.uses[id]) write_inner_value(id, stage);
  }
  unrolled("j", shape_.pack, [&] {
    for (const ValueId id : pass.reductions) {
      line("terms{}{} = {};", id, is_columns() ? "[j][u]" : fmt::format("[0][u * {} + j]", shape_.pack),
           name_of(instruction(id).args[0]));
    }
    std::size_t lead = 0;
    for (const std::size_t stream : pass.outputs) {
      if (streams_[stream].motion != Motion::Interleaved) lead = stream;
      line("out{}.set(j * {} + {}, {});", lead, streams_[lead].parts, stream - lead, name_of(streams_[stream].value));
    }
  });
}

void LoopWriter::write_inner_stores(const Pass& pass) {
  for (const std::size_t stream : pass.outputs) {
    const StreamShape& output = streams_[stream];
    if (output.motion == Motion::Interleaved) continue;
    line("store<{1}, {2}>(data{0} + place{0}[u], out{0}, exists ? count[u] * {3} : 0);", stream, output.alignment,
         shape_.ragged, output.parts);
  }
}

// One round of `unroll` packs, from position `first` of the inner space.
void LoopWriter::write_step(std::size_t stage) {
  const Pass& pass = passes_[stage];
  const int terms = shape_.unroll * (is_columns() ? 1 : shape_.pack);
  line("int count[{}];", shape_.unroll);
  if (!pass.reductions.empty()) line("bool valid[{0}]; I at[{0}];", terms);
  for (const ValueId id : pass.reductions) {
    line("{} terms{}[{}][{}];", type_of(instruction(id).args[0]), id, shape_.width(), terms);
  }
  for (const std::size_t stream : pass.outputs) line("I place{}[{}];", stream, shape_.unroll);

  if (is_tiled()) unrolled("u", shape_.unroll, [&] { write_tiled_loads(pass); });
  unrolled("u", shape_.unroll, [&] { write_loads(pass); });
  if (is_tiled()) write_tile_exchange(pass);
  unrolled("u", shape_.unroll, [&] {
    for (const std::size_t stream : pass.outputs) {
      const StreamShape& output = streams_[stream];
      line("Pack<{}, {}> out{} = {{}};", type_name(output.dtype), shape_.pack * output.parts, stream);
    }
    write_inner_values(stage);
    write_inner_stores(pass);
  });
  for (const ValueId id : pass.reductions) {
    const std::string state = fmt::format("{}::of(terms{}[j], valid, at)", state_type(id), id);
    unrolled("j", shape_.width(), [&] {
      if (shape_.resident) {
        line("state{}[j] = {};", id, state);
      } else {
        line("running{}[j].add({});", id, state);
      }
    });
  }
}

void LoopWriter::write_merge(ValueId id) {
  unrolled("j", shape_.width(), [&] {
    if (!shape_.resident) line("state{0}[j] = running{0}[j].state();", id);
    line("merge_lanes<{}, {}, {}>(state{}[j], shared);", shape_.lanes, is_columns() ? shape_.slots : 1,
         program_.form == Form::Row, id);
  });
}

void LoopWriter::write_merge_of_blocks(const Pass& pass) {
  // Each block's states lie together, packed word by word so that neighbouring threads read neighbouring states.
  const auto block_words = pass.reductions.size() * shape_.slots * shape_.width() * state_words;
  line("const I parts = {};", word(ParameterLayout::splits));
  line("u32* const partials = reinterpret_cast<u32*>(p.pointer[{}]) + i64(tile) * parts * {};", layout_.partials(),
       block_words);
  const auto place = [&](std::size_t index, std::string_view part) {
    return fmt::format("partials + parts * {} + (({} * {} + j) * {} + slot) * Words<{}>::count",
                       index * block_words / pass.reductions.size(), part, shape_.width(), shape_.slots,
                       state_type(pass.reductions[index]));
  };
  for (std::size_t i = 0; i < pass.reductions.size(); ++i) {
    unrolled("j", shape_.width(), [&] {
      line("if (lane == 0) publish({}, state{}[j]);", place(i, "part"), pass.reductions[i]);
      line("running{}[j] = {{}};", pass.reductions[i]);
    });
  }
  line("if (!is_last_block(reinterpret_cast<u32*>(p.pointer[{}]) + tile, parts)) return;", layout_.tickets());
  line("#pragma unroll {}", is_columns() ? 2 : 4);
  block(fmt::format("for (I other = lane; other < parts; other += {})", shape_.lanes), [&] {
    for (std::size_t i = 0; i < pass.reductions.size(); ++i) {
      const ValueId id = pass.reductions[i];
      unrolled("j", shape_.width(),
               [&] { line("running{}[j].add(collect<{}>({}));", id, state_type(id), place(i, "other")); });
    }
  });
  for (const ValueId id : pass.reductions) write_merge(id);
}

void LoopWriter::write_pass(std::size_t stage) {
  const Pass& pass = passes_[stage];
  if (pass.reductions.empty() && pass.outputs.empty()) return;
  for (const ValueId id : pass.reductions) {
    line("{} state{}[{}];", state_type(id), id, shape_.width());
    if (!shape_.resident) line("Running<{}> running{}[{}];", state_type(id), id, shape_.width());
  }
  if (shape_.resident) {
    declare_inner_values(stage);
    block("", [&] {
      line("const I first = begin + lane;");
      write_step(stage);
    });
  } else {
    line("#pragma unroll 1");
    // Blocks take tiles in turn, so that together they read long runs of memory along both axes.
    const std::string turns = is_tiled() ? " * " + word(ParameterLayout::splits) : "";
    block(fmt::format("for (I first = begin + lane; first < end; first += {}{})", step_size(), turns), [&] {
      declare_inner_values(stage);
      write_step(stage);
    });
  }
  for (const ValueId id : pass.reductions) write_merge(id);
  if (shape_.split && !pass.reductions.empty()) write_merge_of_blocks(pass);
}

void LoopWriter::write() {
  kernel([&] {
    if (!is_map()) {
      // One state for each warp and slot: see `merge_lanes`.
      const int stride = is_columns() ? shape_.slots : 1;
      const int states = shape_.lanes == 1 ? 1 : std::max(1, shape_.threads() / std::max(stride, 32)) * stride;
      line("__shared__ u32 shared[{}];", states * state_words);
    }
    declare_tiles();
    write_position();
    for (std::size_t stage = 0; stage < passes_.size(); ++stage) {
      write_outer_values(static_cast<int>(stage));
      write_pass(stage);
    }
    write_outer_stores();
  });
}

}  // namespace

void write_loop_kernel(const Program& program, const Schedule& schedule, std::string& text) {
  LoopWriter(program, schedule, text).write();
}

}  // namespace strida::cuda
