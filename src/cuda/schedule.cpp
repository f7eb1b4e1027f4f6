#include "cuda/schedule.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

namespace strida::cuda {
namespace {

constexpr int widest_access = 16;
constexpr int warp = 32;
constexpr int max_threads = 1024;
constexpr int threads_per_multiprocessor = 2048;

// The figures below were tuned on an H100.
constexpr int map_threads = 256;
constexpr int reduce_threads = 256;
// Below this a kernel is bound by latency, and the plainest code is the quickest to compile and to run.
constexpr int small_elements = 1 << 15;
// Bytes that each thread should be loading at once to keep memory busy.
constexpr int map_bytes_in_flight = 16;
// A program this long is bound by arithmetic, and a second pack shares the work on indices and scalars.
constexpr int long_program = 48;
constexpr int reduce_bytes_in_flight = 64;
constexpr int max_map_unroll = 8;
// Copies of a program's instructions in one kernel, beyond which compiling gets slow.
constexpr int max_unrolled_instructions = 1024;
// Unpacked rows at least this long are walked without dividing for each element.
constexpr int min_segment = 128;
constexpr int segment_lanes = 32;
constexpr int transpose_tile = 64;
constexpr int min_transpose_extent = 16;
// Blocks for each multiprocessor that a split reduction aims for, and the fewest steps worth a block.
constexpr int split_blocks = 4;
constexpr int min_split_steps = 2;
constexpr int column_slots = 32;
// Bytes of a row program's row that one thread holds: by preference, and at most.
constexpr int usual_resident_bytes = 64;
constexpr int max_resident_bytes = 128;
constexpr int usual_row_lanes = 512;
// Threads of a row program that share a multiprocessor. Fewer leave it idle while a block waits for its sums.
constexpr int row_occupancy = 1024;
// A short row is spread over more lanes, so that each load instruction reads whole sectors.
constexpr int short_row_packs = 2;
// Where an operand runs across the rows that are reduced, each warp reads a patch this many elements along them. The
// neighbouring warps use the rest of each sector, from the cache.
constexpr int patch_side = 8;
constexpr int patch_bytes_in_flight = 16;
constexpr int max_fused_column = 1024;

int power_of_two_above(std::int64_t value, int limit) {
  return static_cast<int>(std::bit_ceil(static_cast<std::uint64_t>(std::min<std::int64_t>(value, limit))));
}

// Rounds up to 2^k or 3 * 2^k, so that few kernels serve all lengths.
int bucket(std::int64_t count) {
  const int above = power_of_two_above(count, max_threads);
  return count <= above / 4 * 3 ? above / 4 * 3 : above;
}

int item_bytes(const Stream& stream) { return static_cast<int>(itemsize(stream.dtype)); }

// Half types are computed in float32, and even one byte takes a whole register.
int register_bytes(DType dtype) { return std::max(4, static_cast<int>(itemsize(dtype))); }

class Scheduler {
 public:
  Scheduler(const Program& program, int multiprocessors, Schedule& schedule)
      : program_(program),
        multiprocessors_(multiprocessors),
        schedule_(schedule),
        shape_(schedule.shape),
        is_small_(element_count(program.shape) <= small_elements) {}

  void run();

 private:
  std::size_t stream_count() const { return schedule_.streams.size(); }
  bool is_output(std::size_t i) const { return i >= program_.inputs.size(); }
  const Stream& stream(std::size_t i) const {
    return is_output(i) ? program_.outputs[i - program_.inputs.size()] : program_.inputs[i];
  }
  // Whether the stream is read or written in the kernel's main loop.
  bool is_bulk(std::size_t i) const {
    return stream(i).data != nullptr && (program_.form == Form::Map || stream(i).varies_in_row);
  }
  bool is_small() const { return is_small_; }

  // Few enough streams and operations for the kernel to afford holding many elements in registers.
  bool is_light() const { return stream_count() <= 6 && program_.instructions.size() <= 32; }

  void describe_streams();
  int alignment(const Stream& stream, std::size_t axis) const;
  int choose_pack(std::size_t axis, int limit) const;
  void set_pack(int pack);
  int unroll_for(int bytes_in_flight, int limit) const;
  int resident_packs(int bytes) const;
  std::int64_t stride_cost(std::size_t axis) const;

  bool is_crossed_along(std::size_t axis) const;

  bool doubles_pack(std::size_t axis, int pack) const;
  void schedule_map();
  bool choose_tile(std::size_t first_axis);
  void schedule_transpose();
  void schedule_tiled_rows();
  void schedule_rows();
  void schedule_columns();
  void share_rows(int lanes, int slots, int resident_limit, int streaming_unroll);
  bool needs_wide_index() const;

  const Program& program_;
  int multiprocessors_;
  Schedule& schedule_;
  KernelShape& shape_;
  bool is_small_;
};

void Scheduler::describe_streams() {
  schedule_.streams.assign(program_.inputs.size() + program_.outputs.size(), {});
  for (std::size_t i = 0; i < stream_count(); ++i) {
    const Stream& from = stream(i);
    StreamShape& to = schedule_.streams[i];
    to.dtype = from.dtype;
    to.value = from.value;
    to.alignment = static_cast<std::uint16_t>(itemsize(real_dtype(from.dtype)));
    for (std::size_t axis = 0; axis < program_.rank(); ++axis) {
      if (from.strides[axis] != 0) to.moves |= axis_bit(axis);
      if (!from.shifts.empty() && from.shifts[axis] != 0) to.rolls |= axis_bit(axis);
    }
  }
}

// The largest access that is aligned wherever the stream starts a run along `axis`.
int Scheduler::alignment(const Stream& stream, std::size_t axis) const {
  std::uint64_t bits = reinterpret_cast<std::uintptr_t>(stream.data) | widest_access;
  for (std::size_t other = 0; other < program_.rank(); ++other) {
    if (other != axis) bits |= static_cast<std::uint64_t>(stream.strides[other] * item_bytes(stream));
  }
  return 1 << std::countr_zero(bits);
}

// Packs need every bulk stream to be contiguous or still along the axis, and the outputs to be aligned.
int Scheduler::choose_pack(std::size_t axis, int limit) const {
  if (is_small()) return 1;
  int pack = limit;
  int aligned_inputs = limit;
  int aligned_outputs = limit;
  int narrowest = widest_access;
  for (std::size_t i = 0; i < stream_count(); i += schedule_.streams[i].parts) {
    if (has_axis(schedule_.streams[i].rolls, axis)) return 1;
    const std::int64_t stride = stream(i).strides[axis];
    if (!is_bulk(i) || stride == 0) continue;
    const int parts = schedule_.streams[i].parts;
    if (stride != parts) return 1;
    const int bytes = item_bytes(stream(i)) * (parts & -parts);
    pack = std::min(pack, std::max(1, widest_access / bytes));
    int& aligned = is_output(i) ? aligned_outputs : aligned_inputs;
    aligned = std::min(aligned, std::max(1, alignment(stream(i), axis) / bytes));
    if (!is_output(i)) narrowest = std::min(narrowest, bytes);
  }
  const std::int64_t extent = program_.shape[axis];
  const bool shifts_inputs = aligned_outputs >= pack && extent >= 8 * pack && narrowest * pack >= 4;
  if (!shifts_inputs) pack = std::min({pack, aligned_inputs, aligned_outputs});
  while (pack > extent) pack /= 2;
  return pack;
}

void Scheduler::set_pack(int pack) {
  const std::size_t axis = shape_.packed_axis();
  shape_.pack = static_cast<std::uint8_t>(pack);
  // With one axis the test costs nothing, and the same kernel then serves every length.
  shape_.ragged = pack > 1 && (program_.rank() == 1 || program_.shape[axis] % pack != 0);
  for (std::size_t i = 0; i < stream_count(); ++i) {
    StreamShape& to = schedule_.streams[i];
    if (to.motion == Motion::Interleaved) continue;
    const std::int64_t stride = stream(i).strides[axis];
    to.motion = stride == 0 ? Motion::Still : stride == to.parts ? Motion::Unit : Motion::Strided;
    if (to.motion != Motion::Unit || !is_bulk(i) || is_small()) continue;
    const int wanted = std::gcd(item_bytes(stream(i)) * pack * to.parts, widest_access);
    if (alignment(stream(i), axis) >= wanted) {
      to.alignment = static_cast<std::uint16_t>(wanted);
    } else if (pack > 1) {
      to.motion = Motion::Unaligned;
    }
  }

  schedule_.counts = program_.shape;
  schedule_.counts[axis] = ceil_div(program_.shape[axis], pack);
  schedule_.outer_count = schedule_.inner_count = 1;
  for (std::size_t i = 0; i < program_.rank(); ++i) {
    (i < shape_.outer_rank ? schedule_.outer_count : schedule_.inner_count) *= schedule_.counts[i];
  }
}

int Scheduler::unroll_for(int bytes_in_flight, int limit) const {
  // Streams that are broadcast, or that overlap as a stencil's do, bring in little: count just the widest two.
  int widest = 1;
  int full_streams = 0;
  for (std::size_t i = 0; i < program_.inputs.size(); ++i) {
    if (!is_bulk(i) || schedule_.streams[i].motion == Motion::Still) continue;
    widest = std::max(widest, item_bytes(stream(i)));
    if (std::popcount(schedule_.streams[i].moves) == shape_.rank) ++full_streams;
  }
  if (full_streams == 0) widest = std::max(widest, item_bytes(program_.outputs[0]));
  const int bytes = widest * shape_.pack * (shape_.pack > 1 ? std::clamp(full_streams, 1, 2) : 1);
  const int affordable = max_unrolled_instructions / (static_cast<int>(program_.instructions.size()) * shape_.pack);
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max(1, std::min({bytes_in_flight / bytes, affordable, limit})))));
}

// How many packs of a row a thread can hold in `bytes` of registers.
int Scheduler::resident_packs(int bytes) const {
  int widest = 4;
  for (const Instruction& instruction : program_.instructions) {
    if (instruction.opcode == Opcode::Reduce) {
      widest = std::max(widest, register_bytes(program_.instructions[instruction.args[0]].dtype));
    }
  }
  const int affordable = 2 * max_unrolled_instructions / (static_cast<int>(program_.instructions.size()) * shape_.pack);
  return std::max(1, std::min(bytes / (widest * shape_.pack), affordable));
}

// Roughly the bytes wasted if neighbouring threads move along `axis`.
std::int64_t Scheduler::stride_cost(std::size_t axis) const {
  std::int64_t cost = 0;
  for (std::size_t i = 0; i < stream_count(); ++i) {
    const std::int64_t stride = std::min<std::int64_t>(std::abs(stream(i).strides[axis]), 64);
    if (is_bulk(i) && stride > 1) cost += stride * item_bytes(stream(i));
  }
  return cost;
}

// Whether some stream is contiguous along `axis` and far from it along the last.
bool Scheduler::is_crossed_along(std::size_t axis) const {
  if (is_small() || std::min(program_.shape[axis], program_.shape.back()) < min_transpose_extent) return false;
  for (std::size_t i = 0; i < stream_count(); ++i) {
    const Strides& strides = stream(i).strides;
    if (is_bulk(i) && std::abs(strides[axis]) == 1 && std::abs(strides.back()) >= patch_side) return true;
  }
  return false;
}

// Normal draws are bound by arithmetic, and a pack that starts within a Philox block makes one block more. So a longer
// pack pays, although each of its stores fills half of a sector. Loads cannot be longer: see `load`.
bool Scheduler::doubles_pack(std::size_t axis, int pack) const {
  const auto is_loaded = [&](const Stream& input) { return input.data != nullptr && input.strides[axis] != 0; };
  return program_.outputs.size() == 1 && pack > 1 && pack <= 4 &&
         pack * item_bytes(program_.outputs[0]) == widest_access && program_.shape[axis] >= min_segment &&
         std::ranges::none_of(program_.inputs, is_loaded) &&
         applies_any(program_, [](Primitive primitive) { return primitive == Primitive::RandomNormal; });
}

void Scheduler::schedule_map() {
  const std::size_t last = program_.rank() - 1;
  for (std::size_t i = 0; i < program_.outputs.size() && !is_small(); ++i) {
    const std::size_t parts = interleaved_outputs(program_, i);
    if (parts == 1 || alignment(program_.outputs[i], last) < widest_access) continue;
    StreamShape* group = &schedule_.streams[program_.inputs.size() + i];
    group->parts = static_cast<std::uint16_t>(parts);
    for (std::size_t part = 1; part < parts; ++part) group[part].motion = Motion::Interleaved;
    i += parts - 1;
  }

  int pack = choose_pack(last, widest_access);
  if (doubles_pack(last, pack)) pack *= 2;
  const bool segmented = pack == 1 && last > 0 && program_.shape[last] >= min_segment && !is_small();
  shape_.kind = KernelKind::Map;
  shape_.outer_rank = static_cast<std::uint8_t>(segmented ? last : 0);
  set_pack(pack);
  shape_.slots = static_cast<std::uint16_t>(
      segmented ? power_of_two_above(schedule_.outer_count, map_threads / segment_lanes) : 1);
  shape_.lanes = static_cast<std::uint16_t>(map_threads / shape_.slots);
  if (!is_small()) {
    const int limit = power_of_two_above(ceil_div(schedule_.inner_count, shape_.lanes), max_map_unroll);
    const bool is_long = std::ssize(program_.instructions) >= long_program || applies_any(program_, is_draw);
    shape_.unroll = static_cast<std::uint8_t>(is_long ? unroll_for(max_resident_bytes, 2)
                                                      : unroll_for((pack == 1 ? 2 : 1) * map_bytes_in_flight, limit));
  }
  shape_.split = segmented;
  schedule_.tiles = ceil_div(schedule_.outer_count, shape_.slots);
  schedule_.chunk = std::int64_t{shape_.lanes} * shape_.unroll;
  schedule_.splits = ceil_div(schedule_.inner_count, schedule_.chunk);
}

// Looks for inputs that are contiguous along an axis from `first_axis` on, and far from it along the last. If there are
// any, it sets up the tile through which they are read.
bool Scheduler::choose_tile(std::size_t first_axis) {
  constexpr int max_tiled_bytes = 32;  // per element, over all tiles: what fits in 48 KiB at a side of 32
  const std::size_t last = program_.rank() - 1;
  if (last == first_axis || is_small() || program_.shape[last] < min_transpose_extent) return false;
  if (std::ranges::any_of(schedule_.streams, [](const StreamShape& one) { return one.rolls != 0; })) return false;

  std::size_t tile_axis = last;
  int tiled_bytes = 0;
  for (std::size_t i = 0; i < program_.inputs.size(); ++i) {
    const Strides& strides = stream(i).strides;
    if (!is_bulk(i) || std::abs(strides[last]) <= 2 || tiled_bytes + item_bytes(stream(i)) > max_tiled_bytes) continue;
    for (std::size_t axis = first_axis; axis < last; ++axis) {
      const bool crosses =
          strides[axis] != 0 && std::abs(strides[axis]) <= 2 && program_.shape[axis] >= min_transpose_extent;
      if (!crosses || (tile_axis != last && tile_axis != axis)) continue;
      tile_axis = axis;
      tiled_bytes += item_bytes(stream(i));
      schedule_.streams[i].motion = Motion::Tiled;
    }
  }
  if (tile_axis == last) return false;

  for (std::size_t i = 0; i < stream_count(); ++i) {
    Motion& motion = schedule_.streams[i].motion;
    if (motion != Motion::Tiled) motion = stream(i).strides[last] == 1 ? Motion::Unit : Motion::Strided;
  }
  const bool has_room = tiled_bytes <= 4 && stream_count() <= 4 && is_light();
  const bool is_broad = std::min(program_.shape[tile_axis], program_.shape[last]) > warp;
  shape_.tile_axis = static_cast<std::uint8_t>(tile_axis);
  shape_.tile = static_cast<std::uint16_t>(has_room && is_broad ? transpose_tile : warp);
  schedule_.counts = program_.shape;
  for (const std::size_t axis : {tile_axis, last}) schedule_.counts[axis] = ceil_div(program_.shape[axis], shape_.tile);
  return true;
}

void Scheduler::schedule_transpose() {
  shape_.kind = KernelKind::Transpose;
  shape_.lanes = warp;
  shape_.slots = map_threads / warp;
  schedule_.tiles = schedule_.outer_count = element_count(schedule_.counts);
}

// Decides how the lanes go through a row: all at once, in a loop, or in a loop shared with other blocks.
void Scheduler::share_rows(int lanes, int slots, int resident_limit, int streaming_unroll) {
  shape_.lanes = static_cast<std::uint16_t>(lanes);
  shape_.slots = static_cast<std::uint16_t>(slots);
  const std::int64_t packs = ceil_div(schedule_.inner_count, lanes);
  shape_.resident = packs <= resident_limit;
  shape_.unroll = static_cast<std::uint8_t>(shape_.resident ? bucket(packs) : streaming_unroll);
  schedule_.tiles = ceil_div(schedule_.outer_count, slots);
  schedule_.chunk = schedule_.inner_count;
  if (shape_.resident || program_.form == Form::Row || schedule_.tiles > max_split_tiles) return;

  const std::int64_t step = std::int64_t{lanes} * shape_.unroll;
  const std::int64_t steps = ceil_div(schedule_.inner_count, step);
  const std::int64_t wanted = std::int64_t{multiprocessors_} * split_blocks / schedule_.tiles;
  const std::int64_t splits = std::min(wanted, steps / min_split_steps);
  if (splits < 2) return;
  schedule_.chunk = ceil_div(steps, splits) * step;
  schedule_.splits = ceil_div(schedule_.inner_count, schedule_.chunk);
  shape_.split = true;
}

void Scheduler::schedule_tiled_rows() {
  shape_.kind = KernelKind::Rows;
  const int area = shape_.tile * shape_.tile;
  schedule_.outer_count = program_.row_count();
  schedule_.inner_count = element_count(schedule_.counts) / schedule_.outer_count * area;
  share_rows(reduce_threads, 1, area / reduce_threads, area / reduce_threads);
}

void Scheduler::schedule_rows() {
  shape_.kind = KernelKind::Rows;
  set_pack(choose_pack(shape_.packed_axis(), widest_access));
  const std::int64_t packs = schedule_.inner_count;
  const bool rows_cross = program_.kept_rank > 0 && is_crossed_along(program_.kept_rank - 1);
  const bool in_patches = program_.form == Form::Reduce && rows_cross;
  const int streaming = unroll_for(in_patches ? patch_bytes_in_flight : reduce_bytes_in_flight, 16);
  if (program_.form == Form::Reduce) {
    const int usual = shape_.pack > 1 && packs <= warp ? std::min(streaming, short_row_packs) : streaming;
    const int lanes = power_of_two_above(ceil_div(packs, usual), rows_cross ? patch_side : reduce_threads);
    share_rows(lanes, reduce_threads / lanes, streaming, streaming);
    return;
  }
  const int most = resident_packs(max_resident_bytes);
  // Half types take twice their size in registers, but need as many bytes in flight as any other.
  const int preferred = resident_packs(shape_.pack >= 8 ? max_resident_bytes : usual_resident_bytes);
  const int usual = std::min(preferred, shape_.pack > 1 && packs <= warp ? short_row_packs : most);
  const int lanes = std::max(power_of_two_above(ceil_div(packs, usual), usual_row_lanes),
                             power_of_two_above(ceil_div(packs, most), max_threads));
  share_rows(lanes, std::max(1, reduce_threads / lanes), most, streaming);
}

void Scheduler::schedule_columns() {
  constexpr int line_bytes = 128;
  shape_.kind = KernelKind::Columns;
  const bool is_row_form = program_.form == Form::Row;
  set_pack(choose_pack(shape_.packed_axis(), is_row_form ? 4 : 8));
  const std::int64_t length = schedule_.inner_count;
  const int streaming = unroll_for(reduce_bytes_in_flight, 8);

  // A block reads at least a cache line of each row, and more when there are columns enough for every block.
  const int line_slots = shape_.pack > 1 ? line_bytes / widest_access : warp;
  const bool is_broad = schedule_.outer_count >= std::int64_t{warp} * column_slots && !is_row_form;
  const int slots = power_of_two_above(schedule_.outer_count, is_broad ? column_slots : line_slots);
  if (is_row_form) {
    const int most = resident_packs(max_resident_bytes);
    const int lanes =
        std::max(power_of_two_above(ceil_div(length, resident_packs(usual_resident_bytes)), reduce_threads / slots),
                 power_of_two_above(ceil_div(length, most), max_threads / slots));
    share_rows(lanes, std::max(slots, reduce_threads / lanes), most, streaming);
    return;
  }
  const bool fills_device = schedule_.outer_count >= std::int64_t{4} * multiprocessors_ * threads_per_multiprocessor;
  const bool coalesces = schedule_.counts[shape_.packed_axis()] >= line_slots;
  const int lanes =
      fills_device && coalesces ? 1 : power_of_two_above(ceil_div(length, streaming), reduce_threads / slots);
  share_rows(lanes, reduce_threads / lanes, streaming, streaming);
}

bool Scheduler::needs_wide_index() const {
  constexpr std::int64_t limit = (std::int64_t{1} << 31) - (1 << 24);  // threads run a little past the end
  if (std::max({program_.row_count(), program_.row_length(), schedule_.inner_count}) >= limit) return true;
  for (std::size_t i = 0; i < stream_count(); ++i) {
    const Reach extent = reach(program_.shape, stream(i).strides);
    if (extent.highest - extent.lowest >= limit) return true;
  }
  return false;
}

void Scheduler::run() {
  shape_ = {.rank = static_cast<std::uint8_t>(program_.rank()),
            .outer_rank = static_cast<std::uint8_t>(program_.kept_rank),
            .inputs = static_cast<std::uint16_t>(program_.inputs.size()),
            .outputs = static_cast<std::uint16_t>(program_.outputs.size())};
  schedule_.splits = 1;
  describe_streams();
  if (program_.form == Form::Map) {
    choose_tile(0) ? schedule_transpose() : schedule_map();
  } else if (program_.kept_rank > 0 && stride_cost(program_.kept_rank - 1) < stride_cost(program_.rank() - 1)) {
    schedule_columns();
  } else if (program_.form == Form::Reduce && choose_tile(program_.kept_rank)) {
    schedule_tiled_rows();
  } else {
    schedule_rows();
  }
  shape_.wide_index = needs_wide_index();
  // A split reduction is one wave of blocks, which an early start would spread unevenly.
  schedule_.overlaps = program_.form == Form::Map || !shape_.split;
  if (program_.form == Form::Row && is_light() && shape_.unroll <= resident_packs(usual_resident_bytes)) {
    shape_.resident_blocks = static_cast<std::uint16_t>(std::max(1, row_occupancy / shape_.threads()));
  }
}

}  // namespace

void choose_schedule(const Program& program, int multiprocessors, Schedule& schedule) {
  Scheduler(program, multiprocessors, schedule).run();
}

bool fuses_rows(const RowGeometry& rows, int multiprocessors) {
  if (!rows.contiguous) return rows.length <= max_fused_column;
  // A row too long for registers is read again from the cache for each stage, which pays if the rows fill the GPU.
  const std::int64_t resident = std::int64_t{max_threads} * max_resident_bytes / register_bytes(rows.dtype);
  return rows.length <= resident || rows.count >= multiprocessors;
}

}  // namespace strida::cuda
