// What one kernel computes, in a form that both back ends run.
//
// A program loops over `shape`. The first `kept_rank` axes are kept, and the rest are reduced; one position of the
// kept axes is a *row*, wherever its elements lie in memory. There are three forms:
//   map     nothing is reduced: loads, operations, stores;
//   reduce  a map, then reductions of each row, then a map of their results;
//   row     the results of reductions also feed values along the same row (softmax), in as many stages as it takes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/layout.hpp"
#include "program/primitive.hpp"
#include "strida/scalar.hpp"

namespace strida {

/// The position of an instruction in its program, which names the value it makes.
using ValueId = std::uint16_t;

/// A strided walk through memory. At loop position `i` it is at element
/// `sum(strides[a] * ((i[a] + shifts[a]) % shape[a]))` from `data`.
struct Stream {
  /// Aligned for one component of `dtype`. Null for the stream of an Index instruction.
  void* data = nullptr;
  DType dtype = float32;
  Strides strides;
  /// Empty unless the stream is rolled, and then each is in [0, shape[a]). Outputs are never rolled.
  Dims shifts;
  /// For an Index instruction: its value at element 0.
  std::int64_t origin = 0;
  /// For an output: the value stored.
  ValueId value = 0;
  /// Whether it moves along a reduced axis.
  bool varies_in_row = false;
};

enum class Opcode : std::uint8_t {
  Load,      // the element of inputs[slot]
  Index,     // the int64 `origin + element position` of inputs[slot], with no memory read
  Constant,  // constants[slot]
  Cast,      // args[0], converted to another dtype
  Apply,     // `primitive` of args
  Reduce,    // `reduction` of args[0] over the row, even when args[0] does not vary in it
};

/// Its bytes are the kernel's structure, and back ends hash them: unused fields are zero and there is no padding.
struct Instruction {
  Opcode opcode = Opcode::Load;
  /// The result's dtype.
  DType dtype = bool_;
  Primitive primitive{};
  Reduction reduction{};
  std::array<ValueId, max_arity> args{};
  std::uint16_t slot = 0;
  /// False for a value that is the same along a whole row. Always false in a map.
  bool varies_in_row = false;
  /// How many passes over the row must finish before the value is known. A Reduce is one above its operand.
  std::uint8_t stage = 0;

  int arity() const {
    if (opcode == Opcode::Apply) return info(primitive).arity;
    return opcode == Opcode::Cast || opcode == Opcode::Reduce ? 1 : 0;
  }
};

enum class Form : std::uint8_t { Map, Reduce, Row };

/// Back ends get programs normalised:
/// - every extent is above 1, except in the map of one element, whose shape is (1,);
/// - the kept axes, and the reduced axes, are each ordered from slowest to fastest and merged where they can be.
///   In a map the order is the first output's. With ArgMin or ArgMax the reduced axes keep their order;
/// - a reduce or row program has a reduced axis, and may have no kept axis;
/// - every instruction is used, and comes after its arguments.
///
/// Outputs never overlap each other. Only in a map may an output overlap an input, and then exactly: each element
/// is read at the position that stores it. A back end must read all inputs at a position before it stores there.
/// An output that varies in the row may store a value that does not. One value may go to several outputs.
struct Program {
  Form form = Form::Map;
  Shape shape;
  std::size_t kept_rank = 0;
  std::vector<Instruction> instructions;
  std::vector<Stream> inputs;
  std::vector<Stream> outputs;
  std::vector<Scalar> constants;

  std::size_t rank() const { return shape.size(); }
  std::int64_t row_count() const;
  std::int64_t row_length() const;

  /// Empties the program but keeps its memory for the next one.
  void clear();
};

/// Brings a program over any `shape`, of which `reduced` are the reduced axes, to the form described above. It sets
/// `form`, `kept_rank`, and every `varies_in_row` and `stage`.
void normalize(Program& program, AxisMask reduced);

/// Whether `test` holds for the primitive of some Apply instruction.
bool applies_any(const Program& program, bool (*test)(Primitive));

/// How many outputs from `first` on are the interleaved parts of one array, as `stack(..., axis=-1)` makes: `n`
/// outputs with the same strides, a last stride of `n`, and each one element after the one before. 1 if none are.
std::size_t interleaved_outputs(const Program& program, std::size_t first);

}  // namespace strida
