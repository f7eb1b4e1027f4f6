#include "cuda/source.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "cuda/compiler.hpp"
#include "cuda/source_writer.hpp"

namespace strida::cuda {
namespace {

constexpr int max_inlined_routines = 24;

bool is_long_routine(const Program& program, const Instruction& step) {
  if (step.opcode != Opcode::Apply) return false;
  using enum Primitive;
  constexpr std::array always = {Sin,           Cos,   Tan,    Pow,     Fmod,  Remainder, FloorDivide,
                                 IeeeRemainder, Erfcx, ErfInv, ErfcInv, Gamma, LogGamma};
  constexpr std::array on_complex = {Sqrt, Exp,  Exp2, Expm1, Log,  Log2,  Log10, Log1p, Asin,
                                     Acos, Atan, Sinh, Cosh,  Tanh, Asinh, Acosh, Atanh, Divide};
  return std::ranges::find(always, step.primitive) != always.end() ||
         (is_complex(program.instructions[step.args[0]].dtype) &&
          std::ranges::find(on_complex, step.primitive) != on_complex.end());
}

bool has_special_rule(Primitive primitive) {
  using enum Primitive;
  constexpr std::array special = {Digamma, BesselI0, BetaLn, GammaInc, GammaIncC, BetaInc};
  return std::ranges::find(special, primitive) != special.end();
}

}  // namespace

SourceWriter::SourceWriter(const Program& program, const Schedule& schedule, std::string& text)
    : program_(program), shape_(schedule.shape), streams_(schedule.streams), layout_(program, schedule), text_(text) {
  const auto routines = std::ranges::count_if(program.instructions,
                                              [&](const Instruction& step) { return is_long_routine(program, step); });
  const int copies =
      shape_.kind == KernelKind::Transpose ? shape_.tile * shape_.tile / shape_.threads() : shape_.pack * shape_.unroll;
  // With one element to a thread, a kernel is small and only its compile time matters.
  outlines_ = routines * copies > (copies == 1 ? 2 : max_inlined_routines);
}

void SourceWriter::block(std::string_view head, FunctionRef<void()> body) {
  line("{}{}{{", head, head.empty() ? "" : " ");
  ++depth_;
  body();
  --depth_;
  line("}}");
}

void SourceWriter::unrolled(std::string_view variable, int count, FunctionRef<void()> body) {
  // Most loops of small kernels have one round, and unrolling them would only cost compile time.
  if (count == 1) {
    block(fmt::format("if constexpr (constexpr int {} = 0; true)", variable), body);
    return;
  }
  line("#pragma unroll");
  block(fmt::format("for (int {0} = 0; {0} < {1}; ++{0})", variable, count), body);
}

// Inlining a long routine costs about 15 ms of compile time for each copy, so many copies become calls to one.
bool SourceWriter::is_outlined(ValueId id) const { return outlines_ && is_long_routine(program_, instruction(id)); }

void SourceWriter::write_outlined_functions() {
  std::set<std::string> written;
  for (ValueId id = 0; id < value_count(); ++id) {
    if (!is_outlined(id)) continue;
    const Instruction& step = instruction(id);
    const std::string_view operand = type_of(step.args[0]);
    const bool is_binary = step.arity() == 2;
    const std::string text = fmt::format("__noinline__ {0} call_{1}({2} a{3}) {{ return op_{1}(a{4}); }}", type_of(id),
                                         info(step.primitive).name, operand,
                                         is_binary ? fmt::format(", {} b", operand) : "", is_binary ? ", b" : "");
    if (written.insert(text).second) line("{}", text);
  }
}

void SourceWriter::kernel(FunctionRef<void()> body) {
  line("using I = {};", shape_.wide_index ? "i64" : "i32");
  write_outlined_functions();
  line("struct Parameters {{ char* pointer[{}]; i64 word[{}]; }};", layout_.pointer_count(), layout_.word_count());
  // Naming even one block would invite the compiler to spend every register that one block may have.
  const std::string occupancy = shape_.resident_blocks > 1 ? fmt::format(", {}", shape_.resident_blocks) : "";
  block(fmt::format("extern \"C\" __global__ void __launch_bounds__({}{}) {}(const Parameters p)", shape_.threads(),
                    occupancy, kernel_name),
        [&] {
          line("wait_for_earlier_kernels();");
          for (ValueId id = 0; id < value_count(); ++id) {
            if (instruction(id).opcode != Opcode::Constant) continue;
            const std::size_t at = layout_.constant(instruction(id).slot);
            if (instruction(id).dtype == complex128) {
              line("const c128 v{} = {{constant<f64>(p.word[{}]), constant<f64>(p.word[{}])}};", id, at, at + 1);
            } else {
              line("const {0} v{1} = constant<{0}>(p.word[{2}]);", type_of(id), id, at);
            }
          }
          body();
        });
}

void SourceWriter::decode(std::string_view index, std::size_t first, std::size_t last) {
  if (first == last) return;
  line("I c{} = {};", first, index);
  for (std::size_t axis = last - 1; axis > first; --axis) {
    const std::size_t divisor = ParameterLayout::count_divisor(axis);
    line("I c{} = c{};", axis, first);
    line("c{} = {};", first, quotient(fmt::format("c{}", axis), divisor));
    line("c{} -= c{} * {};", axis, first, word(divisor));
  }
}

void SourceWriter::declare_stream(std::size_t stream, AxisMask axes) {
  const std::string type = is_index(stream) ? "i64" : fmt::format("{}*", type_name(streams_[stream].dtype));
  line("{0} const data{1} = reinterpret_cast<{0}>(p.pointer[{1}]) + ({2});", type, stream, offset(stream, axes));
}

void SourceWriter::declare_tiles() {
  for (ValueId id = 0; id < value_count(); ++id) {
    if (!is_tiled_load(id)) continue;
    // The padding puts the elements of a column in different banks.
    const int padding = std::max(1, 4 / static_cast<int>(itemsize(instruction(id).dtype)));
    line("__shared__ {} tile{}[{}][{}];", type_of(id), id, shape_.tile, shape_.tile + padding);
  }
}

void SourceWriter::declare_tile_position(bool along_tile_axis) {
  constexpr int warp = 32;
  const int runs = shape_.tile / warp;
  line("const int {0} = threadIdx.x % {1} + u % {2} * {1};", along_tile_axis ? "y" : "x", warp, runs);
  line("const int {} = threadIdx.x / {} + u / {} * {};", along_tile_axis ? "x" : "y", warp, runs,
       shape_.threads() / warp);
}

std::string SourceWriter::word(std::size_t index) { return fmt::format("I(p.word[{}])", index); }

std::string SourceWriter::quotient(std::string_view dividend, std::size_t divisor) {
  return fmt::format("quotient({}, p.word[{}], p.word[{}], p.word[{}])", dividend, divisor, divisor + 1, divisor + 2);
}

std::string SourceWriter::stride(std::size_t stream, std::size_t axis) const {
  const StreamShape& shape = streams_[stream];
  if (!has_axis(shape.moves, axis)) return "0";
  const bool is_known = shape.motion == Motion::Unit || shape.motion == Motion::Unaligned;
  return is_known && axis == shape_.packed_axis() ? std::to_string(shape.parts) : word(layout_.stride(stream, axis));
}

std::string SourceWriter::offset(std::size_t stream, AxisMask axes) const {
  std::string sum;
  for (std::size_t axis = 0; axis < shape_.rank; ++axis) {
    if (!has_axis(streams_[stream].moves & axes, axis)) continue;
    const std::string coordinate = has_axis(streams_[stream].rolls, axis)
                                       ? fmt::format("rolled(c{}, {}, {})", axis, word(layout_.shift(stream, axis)),
                                                     word(ParameterLayout::extent(axis)))
                                       : fmt::format("c{}", axis);
    sum += fmt::format("{}{} * {}", sum.empty() ? "" : " + ", coordinate, stride(stream, axis));
  }
  return sum.empty() ? "0" : sum;
}

std::string SourceWriter::expression(ValueId id, FunctionRef<std::string(ValueId)> name) const {
  const Instruction& step = instruction(id);
  std::string call = step.opcode == Opcode::Cast
                         ? fmt::format("convert<{}>(", type_of(id))
                         : fmt::format("{}_{}(", is_outlined(id) ? "call" : "op", info(step.primitive).name);
  for (int i = 0; i < step.arity(); ++i) call += (i == 0 ? "" : ", ") + name(step.args[i]);
  return call + ")";
}

std::string kernel_source(const Program& program, const Schedule& schedule) {
  std::string text;
  for (const std::string_view file : {"scalar_rules.hpp", "types.cuh", "real.cuh"}) text += prelude_file(file);
  if (std::ranges::any_of(program.instructions, [](const Instruction& step) { return is_complex(step.dtype); })) {
    text += prelude_file("complex.cuh");
  }
  if (applies_any(program, has_special_rule)) {
    for (const std::string_view file : {"special_rules.hpp", "special.cuh"}) text += prelude_file(file);
  }
  for (const std::string_view file : {"memory.cuh", "packs.cuh"}) text += prelude_file(file);
  if (applies_any(program, is_draw)) text.append(prelude_file("random_rules.hpp")).append(prelude_file("random.cuh"));
  if (applies_any(program, is_sampler)) {
    text.append(prelude_file("sampling_rules.hpp")).append(prelude_file("sampling.cuh"));
  }
  if (program.form != Form::Map) text += prelude_file("reduce.cuh");
  if (schedule.shape.kind == KernelKind::Transpose) {
    write_transpose_kernel(program, schedule, text);
  } else {
    write_loop_kernel(program, schedule, text);
  }
  return text;
}

}  // namespace strida::cuda
