// Writes the Transpose kernel. A block takes one square tile of the plane of the tile axis and the last axis. It reads
// the crossing inputs along the tile axis into shared memory, and does all else along the last axis.
#include "cuda/source_writer.hpp"

namespace strida::cuda {
namespace {

class TransposeWriter : SourceWriter {
 public:
  using SourceWriter::SourceWriter;
  void write();

 private:
  std::size_t last_axis() const { return shape_.rank - 1U; }
  int elements_per_thread() const { return shape_.tile * shape_.tile / shape_.threads(); }
  std::string address(std::size_t stream) const {
    return fmt::format("data{} + (y * {} + x * {})", stream, stride(stream, shape_.tile_axis),
                       stride(stream, last_axis()));
  }

  void for_each_element(bool along_tile_axis, FunctionRef<void()> body);
  void write_loads(bool tiled);
  void write_values();
};

void TransposeWriter::for_each_element(bool along_tile_axis, FunctionRef<void()> body) {
  unrolled("u", elements_per_thread(), [&] {
    declare_tile_position(along_tile_axis);
    line("const bool exists = x < width && y < height;");
    body();
  });
}

void TransposeWriter::write_loads(bool tiled) {
  for_each_element(tiled, [&] {
    for (ValueId id = 0; id < value_count(); ++id) {
      if (instruction(id).opcode != Opcode::Load || is_tiled_load(id) != tiled) continue;
      const std::size_t stream = instruction(id).slot;
      line("load<{}>(in{}[u], {}, exists);", streams_[stream].alignment, id, address(stream));
    }
  });
}

void TransposeWriter::write_values() {
  for (ValueId id = 0; id < value_count(); ++id) {
    const Instruction& step = instruction(id);
    if (step.opcode == Opcode::Constant) continue;
    const std::string value = is_tiled_load(id)             ? fmt::format("tile{}[x][y]", id)
                              : step.opcode == Opcode::Load ? fmt::format("in{}[u].get(0)", id)
                              : step.opcode == Opcode::Index
                                  ? address(step.slot)
                                  : expression(id, [](ValueId of) { return fmt::format("v{}", of); });
    line("const {} v{} = {};", type_of(id), id, value);
  }
  for (std::size_t stream = shape_.inputs; stream < streams_.size(); ++stream) {
    line("if (exists) *({}) = v{};", address(stream), streams_[stream].value);
  }
}

void TransposeWriter::write() {
  kernel([&] {
    declare_tiles();
    decode("blockIdx.x", 0, shape_.rank);
    for (const std::size_t axis : {std::size_t{shape_.tile_axis}, last_axis()}) {
      line("c{} *= {};", axis, shape_.tile);
      line("const int {} = lesser<I>({}, {} - c{});", axis == last_axis() ? "width" : "height", shape_.tile,
           word(ParameterLayout::extent(axis)), axis);
    }
    for (std::size_t stream = 0; stream < streams_.size(); ++stream) declare_stream(stream, ~AxisMask{0});
    for (ValueId id = 0; id < value_count(); ++id) {
      if (instruction(id).opcode != Opcode::Load) continue;
      line("Pack<{}, 1> in{}[{}];", type_of(id), id, elements_per_thread());
    }

    write_loads(true);
    write_loads(false);
    for_each_element(true, [&] {
      for (ValueId id = 0; id < value_count(); ++id) {
        if (is_tiled_load(id)) line("tile{0}[x][y] = in{0}[u].get(0);", id);
      }
    });
    line("__syncthreads();");
    for_each_element(false, [&] { write_values(); });
  });
}

}  // namespace

void write_transpose_kernel(const Program& program, const Schedule& schedule, std::string& text) {
  TransposeWriter(program, schedule, text).write();
}

}  // namespace strida::cuda
