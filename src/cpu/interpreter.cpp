// Walks the tiles of a block, runs the steps on each, and merges the partial results of reductions.
#include "cpu/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace strida::cpu {

std::int64_t Interpreter::memory_bytes(const Plan& plan) {
  return plan.scratch_bytes + whole_lines(static_cast<std::int64_t>(plan.values.size() * sizeof(Place)));
}

std::int64_t Interpreter::part_bytes(const Plan& plan) {
  // The first line holds the count of elements.
  std::int64_t bytes = cache_line;
  for (const Accumulator& accumulator : plan.accumulators) bytes += accumulator.entry_bytes();
  return bytes;
}

Interpreter::Interpreter(const Plan& plan, std::byte* memory)
    : plan_(plan),
      tiling_(plan.tiling),
      kernels_(kernels()),
      shape_(plan.program.shape.data()),
      rank_(plan.program.rank()),
      kept_rank_(plan.program.kept_rank),
      scratch_(memory),
      places_(reinterpret_cast<Place*>(memory + plan.scratch_bytes)) {
  for (std::size_t index = 0; index < plan.values.size(); ++index) {
    const Value& value = plan.values[index];
    auto* constant = static_cast<std::byte*>(const_cast<void*>(value.constant));
    const std::int64_t pitch = value.along_outer ? element_bytes(value.dtype) : 0;
    places_[index] = {{value.home == Home::Constant ? constant : scratch_ + value.offset, pitch}, nullptr, 0, 0};
  }
}

void Interpreter::run_blocks(std::int64_t first, std::int64_t end) {
  seek(0, kept_rank_, first);
  for (std::int64_t block = first; block < end; ++block, advance(0, kept_rank_)) {
    if (tiling_.tiles_per_block == 1) {
      aim_prefetcher(plan_.passes[0]);
      run_steps(0, plan_.passes[0].end);
      continue;
    }
    for (const Pass& pass : plan_.passes) {
      run_steps(pass.begin, pass.loop);
      if (pass.loop < pass.end) run_tiles(pass, 0, tiling_.tiles_per_block);
    }
  }
}

void Interpreter::run_part(std::int64_t block, std::int64_t first, std::int64_t end, std::byte* part) {
  const Pass& pass = plan_.passes.front();
  seek(0, kept_rank_, block);
  run_steps(pass.begin, pass.loop);
  run_tiles(pass, first, end);
  std::memcpy(part, counts_.data(), sizeof(std::int64_t));
  part += cache_line;
  for (const Accumulator& accumulator : plan_.accumulators) {
    std::memcpy(part, partial(accumulator, 0).data, accumulator.entry_bytes());
    part += accumulator.entry_bytes();
  }
}

void Interpreter::finish_parts(std::int64_t block, const std::byte* parts, std::int64_t count) {
  const Pass& pass = plan_.passes.front();
  seek(0, kept_rank_, block);
  run_steps(pass.begin, pass.loop);
  depth_ = 0;
  for (std::int64_t index = 0; index < count; ++index) {
    std::int64_t elements = 0;
    std::memcpy(&elements, parts, sizeof(elements));
    parts += cache_line;
    for (const Accumulator& accumulator : plan_.accumulators) {
      std::memcpy(partial(accumulator, depth_).data, parts, accumulator.entry_bytes());
      parts += accumulator.entry_bytes();
    }
    push_partials(pass, index, elements);
  }
  while (depth_ > 1) merge_top(pass);
  run_steps(pass.end, plan_.passes.back().end);
}

// Moving from tile to tile.

void Interpreter::seek(std::size_t first_axis, std::size_t end_axis, std::int64_t index) {
  for (std::size_t axis = end_axis; axis-- > first_axis;) {
    position_[axis] = 0;
    if (index == 0) continue;
    const std::int64_t tiles = ceil_div(shape_[axis], tiling_.extent(axis));
    position_[axis] = index % tiles * tiling_.extent(axis);
    index /= tiles;
  }
  measure_tile();
}

void Interpreter::advance(std::size_t first_axis, std::size_t end_axis) {
  step_position(position_, first_axis, end_axis);
  measure_tile();
}

inline void Interpreter::step_position(Position& position, std::size_t first_axis, std::size_t end_axis) const {
  for (std::size_t axis = end_axis; axis-- > first_axis;) {
    position[axis] += tiling_.extent(axis);
    if (position[axis] < shape_[axis]) break;
    position[axis] = 0;
  }
}

void Interpreter::measure_tile() {
  columns_ = std::min(tiling_.columns, shape_[tiling_.inner] - position_[tiling_.inner]);
  if (tiling_.outer != no_axis) rows_ = std::min(tiling_.rows, shape_[tiling_.outer] - position_[tiling_.outer]);
}

void Interpreter::aim_prefetcher(const Pass& pass) {
  if (pass.prefetched[0] == nullptr) return;
  Position next;
  for (std::size_t axis = 0; axis < rank_; ++axis) next[axis] = position_[axis];
  step_position(next, 0, rank_);
  prefetcher_.clear();
  for (const Stream* stream : pass.prefetched) {
    if (stream == nullptr) break;
    prefetcher_.add(footprint(tile_of(*stream, next), tiling_.rows, tiling_.columns));
  }
}

// The tree of partial results.

void Interpreter::run_tiles(const Pass& pass, std::int64_t first, std::int64_t end) {
  seek(kept_rank_, rank_, first);
  depth_ = 0;
  for (std::int64_t tile = first; tile < end; ++tile, advance(kept_rank_, rank_)) {
    aim_prefetcher(pass);
    run_steps(pass.loop, pass.end);
    const std::int64_t height = tiling_.direction == Direction::Across ? 1 : rows_;
    push_partials(pass, tile - first, tiling_.direction == Direction::Down ? height : height * columns_);
  }
  while (depth_ > 1) merge_top(pass);
}

// Takes the entry above the top of the stack, the `index`th so far. Equal subtrees merge as a binary counter carries.
void Interpreter::push_partials(const Pass& pass, std::int64_t index, std::int64_t count) {
  counts_[depth_++] = count;
  for (int carries = std::countr_one(static_cast<std::uint64_t>(index)); carries > 0; --carries) merge_top(pass);
}

void Interpreter::merge_top(const Pass& pass) {
  const int later = --depth_;
  for (std::uint32_t index = pass.first_accumulator; index < pass.end_accumulator; ++index) {
    const Accumulator& accumulator = plan_.accumulators[index];
    accumulator.reducer->merge(partial(accumulator, later - 1), partial(accumulator, later),
                               tiling_.lanes(rows_, columns_), counts_[later - 1], counts_[later]);
  }
  counts_[later - 1] += counts_[later];
}

inline Partial Interpreter::partial(const Accumulator& accumulator, int depth) const {
  return {scratch_ + accumulator.offset + depth * accumulator.entry_bytes(), accumulator.field_bytes};
}

// Finding elements.

inline std::int64_t Interpreter::element_offset(const Stream& stream, const Position& position) const {
  const std::int64_t* strides = stream.strides.data();
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < rank_; ++axis) offset += position[axis] * strides[axis];
  for (std::size_t axis = 0; axis < stream.shifts.size(); ++axis) {
    const std::int64_t shift = stream.shifts[axis];
    offset += (position[axis] + shift < shape_[axis] ? shift : shift - shape_[axis]) * strides[axis];
  }
  return offset;
}

inline Strided Interpreter::tile_of(const Stream& stream, const Position& position) const {
  const std::int64_t size = element_bytes(stream.dtype);
  return {static_cast<std::byte*>(stream.data) + element_offset(stream, position) * size,
          stride_along(stream, tiling_.outer) * size, stream.strides[tiling_.inner] * size};
}

inline Strided Interpreter::strided(ValueIndex index) const {
  const Value& value = plan_.values[index];
  return {places_[index].rows.data, places_[index].rows.pitch, value.along_inner ? element_bytes(value.dtype) : 0};
}

// Where to write a value. A register is gapless, so its pitch follows the width of the tile.
inline Rows Interpreter::prepare(ValueIndex index) {
  const Value& value = plan_.values[index];
  Rows& rows = places_[index].rows;
  if (value.along_outer && value.along_inner && value.home == Home::Register) {
    rows.pitch = columns_ * element_bytes(value.dtype);
  }
  return rows;
}

inline bool Interpreter::is_cached(const Step& step, const std::byte* source) {
  if (!step.cached) return false;
  Place& place = places_[step.value];
  if (place.source == source && place.source_rows == rows_ && place.source_columns == columns_) return true;
  place = {place.rows, source, rows_, columns_};
  return false;
}

// The steps.

// Cuts the tile of a rolled stream where it wraps. `copy` gets each piece's place in the value, its distance in
// elements from the tile's first in the stream, and its size.
template <class Copy>
inline void Interpreter::for_each_piece(const Step& step, const Copy& copy) {
  const Stream& stream = *step.stream;
  const Value& value = plan_.values[step.value];
  const std::int64_t rows = value.along_outer ? rows_ : 1;
  const std::int64_t columns = value.along_inner ? columns_ : 1;
  const Rows to = prepare(step.value);
  const std::int64_t size = element_bytes(value.dtype);
  if (stream.shifts.empty()) return copy(Strided{to.data, to.pitch, size}, 0, rows, columns);

  struct Span {
    std::int64_t first;
    std::int64_t count;
    std::int64_t distance;
  };
  const auto spans = [&](std::size_t axis, std::int64_t count) -> std::array<Span, 2> {
    const std::int64_t shift = shift_along(stream, axis);
    if (shift == 0) return {{{0, count, 0}, {}}};
    const std::int64_t before = std::min(count, shape_[axis] - (position_[axis] + shift) % shape_[axis]);
    return {{{0, before, 0}, {before, count - before, (before - shape_[axis]) * stream.strides[axis]}}};
  };
  for (const Span& down : spans(tiling_.outer, rows)) {
    for (const Span& across : spans(tiling_.inner, columns)) {
      if (down.count == 0 || across.count == 0) continue;
      copy(Strided{to.row(down.first) + across.first * size, to.pitch, size}, down.distance + across.distance,
           down.count, across.count);
    }
  }
}

inline void Interpreter::gather(const Step& step) {
  const DType dtype = step.stream->dtype;
  const Strided from = tile_of(*step.stream, position_);
  if (is_cached(step, from.data)) return;
  for_each_piece(step, [&](Strided to, std::int64_t distance, std::int64_t rows, std::int64_t columns) {
    kernels_.copies[dtype](to, {from.data + distance * element_bytes(dtype), from.pitch, from.step}, rows, columns);
  });
}

inline void Interpreter::count(const Step& step) {
  const Stream& stream = *step.stream;
  const std::int64_t origin = stream.origin + element_offset(stream, position_);
  const std::int64_t outer_stride = stride_along(stream, tiling_.outer);
  const std::int64_t inner_stride = stream.strides[tiling_.inner];
  for_each_piece(step, [&](Strided to, std::int64_t distance, std::int64_t rows, std::int64_t columns) {
    for (std::int64_t row = 0; row < rows; ++row) {
      auto* positions = reinterpret_cast<std::int64_t*>(to.data + row * to.pitch);
      std::int64_t position = origin + distance + row * outer_stride;
      // Unlike a product, a running sum vectorises on any processor.
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < columns; ++i, position += inner_stride) positions[i] = position;
    }
  });
}

inline void Interpreter::expand(const Step& step) {
  const Strided from = strided(step.args[0]);
  if (is_cached(step, from.data)) return;
  prepare(step.value);
  kernels_.copies[plan_.values[step.value].dtype](strided(step.value), from, rows_, columns_);
}

inline void Interpreter::apply(const Step& step) {
  const Value& value = plan_.values[step.value];
  const std::int64_t rows = value.along_outer ? rows_ : 1;
  const std::int64_t columns = value.along_inner ? columns_ : 1;
  // Unused arguments name value 0, which does no harm.
  const Call call = {.args = {places_[step.args[0]].rows, places_[step.args[1]].rows, places_[step.args[2]].rows},
                     .output = prepare(step.value),
                     .rows = step.flat ? 1 : rows,
                     .columns = step.flat ? rows * columns : columns,
                     .repeated = step.repeated};
  if (step.piece != 0) return apply_in_pieces(step, call);
  prefetcher_.fetch(step.prefetch);
  step.kernel(call);
}

void Interpreter::apply_in_pieces(const Step& step, Call call) {
  for (std::int64_t left = call.columns;; left -= step.piece) {
    call.columns = std::min<std::int64_t>(left, step.piece);
    prefetcher_.fetch(step.prefetch);
    step.kernel(call);
    if (left <= step.piece) return;
    call.output.data += step.piece * element_bytes(plan_.values[step.value].dtype);
    for (unsigned i = 0; i < step.arity; ++i) {
      if (((step.repeated >> i) & 1U) == 0)
        call.args[i].data += step.piece * element_bytes(plan_.values[step.args[i]].dtype);
    }
  }
}

inline void Interpreter::store(const Step& step) {
  const Strided to = tile_of(*step.stream, position_);
  kernels_.copies[step.stream->dtype](to, strided(step.args[0]), to.pitch != 0 ? rows_ : 1,
                                      to.step != 0 ? columns_ : 1);
}

inline void Interpreter::reduce(const Step& step) {
  const Accumulator& accumulator = plan_.accumulators[step.value];
  const bool down = tiling_.direction == Direction::Down;
  ReducedTile tile = {.values = places_[step.args[0]].rows,
                      .rows = rows_,
                      .columns = columns_,
                      .position = 0,
                      .position_step = 1,
                      .scratch = scratch_ + plan_.reducer_scratch,
                      .others = places_[step.args[1]].rows,
                      .others_repeated = step.repeated != 0};
  prefetcher_.fetch(step.prefetch);
  for (std::size_t axis = kept_rank_; axis < rank_; ++axis) {
    tile.position = tile.position * shape_[axis] + position_[axis];
    if (down && axis > tiling_.outer) tile.position_step *= shape_[axis];
  }
  if (tiling_.direction == Direction::Whole) {
    tile.columns *= tile.rows;
    tile.rows = 1;
  }
  (down ? accumulator.reducer->down : accumulator.reducer->across)(tile, partial(accumulator, depth_));
}

void Interpreter::run_steps(std::uint32_t first, std::uint32_t end) {
  const Step* const stop = plan_.steps.data() + end;
  for (const Step* step = plan_.steps.data() + first; step != stop; ++step) {
    switch (step->action) {
      case Action::View: {
        const Strided tile = tile_of(*step->stream, position_);
        places_[step->value].rows = {tile.data, tile.pitch};
        break;
      }
      case Action::Gather:
        gather(*step);
        break;
      case Action::Count:
        count(*step);
        break;
      case Action::Expand:
        expand(*step);
        break;
      case Action::Apply:
        apply(*step);
        break;
      case Action::Store:
        store(*step);
        break;
      case Action::Reduce:
        reduce(*step);
        break;
    }
  }
}

}  // namespace strida::cpu
