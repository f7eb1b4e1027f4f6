// The pieces of source text that every kind of kernel is made of.
//
// In generated code, `I` is the index type, `v<n>` is value n, `c<a>` the coordinate on axis a, and `data<s>` the
// address of stream s at the thread's outer position.
#pragma once

#include <fmt/core.h>

#include <iterator>
#include <string>
#include <string_view>
#include <utility>

#include "core/function_ref.hpp"
#include "cuda/handwritten.hpp"
#include "cuda/parameters.hpp"

namespace strida::cuda {

class SourceWriter {
 public:
  SourceWriter(const Program& program, const Schedule& schedule, std::string& text);

 protected:
  template <class... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(2 * depth_, ' ');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
    text_ += '\n';
  }
  /// Writes `head {`, what `body` writes, and `}`.
  void block(std::string_view head, FunctionRef<void()> body);
  void unrolled(std::string_view variable, int count, FunctionRef<void()> body);

  /// Writes the kernel's signature and its constants around `body`.
  void kernel(FunctionRef<void()> body);
  /// Declares the coordinates on axes [first, last) of the flat position `index`. Each counts packs or tiles.
  void decode(std::string_view index, std::size_t first, std::size_t last);
  /// Declares `data<stream>`, moved along the axes in `axes`.
  void declare_stream(std::size_t stream, AxisMask axes);

  /// Declares `tile<n>` in shared memory, indexed `[x][y]`, for each load that goes through one.
  void declare_tiles();
  /// Declares where the thread's element `u` is in the tile: `x` along the last axis, and `y` along the tile axis.
  /// Neighbouring threads differ in just one of them.
  void declare_tile_position(bool along_tile_axis);

  static std::string word(std::size_t index);
  static std::string quotient(std::string_view dividend, std::size_t divisor);
  std::string stride(std::size_t stream, std::size_t axis) const;
  /// The elements that the coordinates on `axes` move a stream by.
  std::string offset(std::size_t stream, AxisMask axes) const;
  /// A Cast or Apply, with its arguments spelled by `name`.
  std::string expression(ValueId id, FunctionRef<std::string(ValueId)> name) const;

  const Instruction& instruction(ValueId id) const { return program_.instructions[id]; }
  std::string_view type_of(ValueId id) const { return type_name(instruction(id).dtype); }
  ValueId value_count() const { return static_cast<ValueId>(program_.instructions.size()); }
  bool reads_stream(ValueId id) const {
    return instruction(id).opcode == Opcode::Load || instruction(id).opcode == Opcode::Index;
  }
  bool is_tiled_load(ValueId id) const {
    return instruction(id).opcode == Opcode::Load && streams_[instruction(id).slot].motion == Motion::Tiled;
  }
  bool is_index(std::size_t stream) const { return stream < shape_.inputs && program_.inputs[stream].data == nullptr; }

  const Program& program_;
  const KernelShape& shape_;
  const std::vector<StreamShape>& streams_;
  ParameterLayout layout_;

 private:
  bool is_outlined(ValueId id) const;
  void write_outlined_functions();

  std::string& text_;
  bool outlines_ = false;
  std::size_t depth_ = 0;
};

void write_loop_kernel(const Program& program, const Schedule& schedule, std::string& text);
void write_transpose_kernel(const Program& program, const Schedule& schedule, std::string& text);

}  // namespace strida::cuda
