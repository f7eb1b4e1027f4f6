#include "cuda/parameters.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace strida::cuda {

// Granlund and Montgomery's division by an invariant: n / d = (high half of n * multiplier, plus n) >> shift.
void put_divisor(std::int64_t* words, std::int64_t divisor, bool wide_index) {
  words[0] = divisor;
  if (wide_index) return;
  const auto value = static_cast<std::uint64_t>(divisor);
  const auto shift = static_cast<int>(std::bit_width(value - 1));
  words[1] = static_cast<std::int64_t>((((std::uint64_t{1} << shift) - value) << 32) / value + 1);
  words[2] = shift;
}

ParameterLayout::ParameterLayout(const Program& program, const Schedule& schedule)
    : streams_(schedule.streams.size()), rank_(program.rank()), constants_(program.constants.size()) {
  if (std::ranges::any_of(program.constants, [](const Scalar& value) { return value.dtype() == complex128; })) {
    constant_words_ = 2;
  }
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    if (schedule.streams[i].rolls != 0) rolled_inputs_ = i + 1;
  }
}

void pack_parameters(const Program& program, const Schedule& schedule, void* partials, void* tickets,
                     std::vector<std::int64_t>& buffer) {
  const ParameterLayout layout(program, schedule);
  buffer.assign(layout.pointer_count() + layout.word_count(), 0);
  std::int64_t* pointers = buffer.data();
  std::int64_t* words = pointers + layout.pointer_count();
  const bool wide = schedule.shape.wide_index;

  pointers[layout.partials()] = reinterpret_cast<std::intptr_t>(partials);
  pointers[layout.tickets()] = reinterpret_cast<std::intptr_t>(tickets);
  words[ParameterLayout::outer_count] = schedule.outer_count;
  words[ParameterLayout::inner_count] = schedule.inner_count;
  words[ParameterLayout::chunk] = schedule.chunk;
  words[ParameterLayout::splits] = schedule.splits;
  if (schedule.shape.split) {
    const bool tiles_are_fastest = schedule.shape.kind == KernelKind::Columns;
    put_divisor(words + ParameterLayout::block_divisor, tiles_are_fastest ? schedule.tiles : schedule.splits, wide);
  }
  for (std::size_t axis = 0; axis < program.rank(); ++axis) {
    words[ParameterLayout::extent(axis)] = program.shape[axis];
    if (axis > 0) put_divisor(words + ParameterLayout::count_divisor(axis), schedule.counts[axis], wide);
  }

  std::size_t index = 0;
  for (const auto* streams : {&program.inputs, &program.outputs}) {
    for (const Stream& stream : *streams) {
      pointers[index] = stream.data != nullptr ? reinterpret_cast<std::intptr_t>(stream.data) : stream.origin;
      std::ranges::copy(stream.strides, words + layout.stride(index, 0));
      if (schedule.streams[index].rolls != 0) std::ranges::copy(stream.shifts, words + layout.shift(index, 0));
      ++index;
    }
  }
  for (std::size_t slot = 0; slot < program.constants.size(); ++slot) {
    const Scalar& value = program.constants[slot];
    std::memcpy(words + layout.constant(slot), value.data(), itemsize(value.dtype()));
  }
}

}  // namespace strida::cuda
