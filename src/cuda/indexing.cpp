// Reading and writing at positions that an array holds, on a GPU.
#include "cuda/indexing.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <limits>
#include <optional>
#include <vector>

#include "core/fail.hpp"
#include "cuda/parameters.hpp"
#include "cuda/routines.hpp"

namespace strida::cuda {
namespace {

using indexing::Action;
using rules::Combine;

constexpr std::array<std::string_view, 3> files = {"indexing_rules.hpp", "indexing_parameters.hpp", "indexing.cuh"};
constexpr std::int64_t block_points = std::int64_t{indexing::points_per_thread} * indexing::block_threads;

/// An access as the kernels see it: in words, and with the numbering of slots and turns that claims need.
///
/// Two points write the same element if they have the same slot and agree along the axes on which only the table
/// moves. Their turns count through the axes on which the table does not move, and so give their C order.
class Walk {
 public:
  Walk(const IndexedAccess& access, const void* table, const void* values, bool copies)
      : indices_(access.indices), word_bytes_(static_cast<std::int64_t>(itemsize(access.dtype))) {
    header.table = const_cast<void*>(table);
    header.values = const_cast<void*>(values);
    for (const IndexStream& index : indices_) {
      lookups_.push_back({index.data, index.extent, index.stride, slots_});
      slots_ *= index.extent;
    }
    std::int64_t turns = 1;
    axes_.resize(access.shape.size());
    for (std::size_t axis = axes_.size(); axis-- > 0;) {
      indexing::Axis& along = axes_[axis];
      along.extent = access.shape[axis];
      along.table_stride = access.table_strides[axis];
      along.value_stride = access.value_strides[axis];
      if (along.table_stride == 0) {
        along.turn_stride = std::exchange(turns, turns * along.extent);
      } else if (access.indices_vary(axis)) {
        along.slot_stride = std::exchange(slots_, slots_ * along.extent);
      }
    }
    if (copies) choose_word(!access.indices_vary(axes_.size() - 1));
    wide_ = !fits_32_bits();
  }

  std::int64_t slots() const { return slots_; }
  std::size_t claim_bytes() const { return wide_ ? 8 : 4; }
  std::int64_t survey_count() const { return count_of(Action::Survey); }

  /// Whether two points that reach one element can have different values.
  bool order_matters() const {
    return std::ranges::any_of(axes_, [](const indexing::Axis& along) {
      return along.turn_stride != 0 && along.value_stride != 0 && along.extent > 1;
    });
  }

  void run(Context& context, Action action) {
    header.count = count_of(action);
    std::vector<long long> words;
    const auto append = [&](const auto& part) {
      words.resize(words.size() + sizeof(part) / sizeof(long long));
      std::memcpy(words.data() + words.size() - sizeof(part) / sizeof(long long), &part, sizeof(part));
    };
    append(header);
    Dims kept;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      if (!visits(action, axes_[axis])) continue;
      indexing::Axis along = axes_[axis];
      std::array<std::int64_t, 3> divisor{};
      put_divisor(divisor.data(), along.extent, wide_);
      along.multiplier = divisor[1];
      along.shift = divisor[2];
      append(along);
      kept.push_back(static_cast<std::int64_t>(axis));
    }
    if (kept.empty()) {
      append(indexing::Axis{1, 0, 0, 0, 0, 0, 0});
      kept.push_back(0);
    }
    for (const indexing::Lookup& lookup : lookups_) append(lookup);
    for (const IndexStream& index : indices_) {
      for (const std::int64_t axis : kept) {
        words.push_back(std::cmp_less(axis, index.strides.size()) ? index.strides[static_cast<std::size_t>(axis)] : 0);
      }
    }
    launch(context, indexed_kernel(action, word_type(action), wide_, kept.size(), indices_),
           {.blocks = ceil_div(header.count, block_points), .overlaps = true}, words.data());
  }

  indexing::Header header{};

 private:
  // A survey has no use for the axes on which only the table moves.
  static bool visits(Action action, const indexing::Axis& along) {
    return along.extent > 1 && (action != Action::Survey || along.slot_stride != 0 || along.turn_stride != 0);
  }

  std::int64_t count_of(Action action) const {
    std::int64_t count = 1;
    for (const indexing::Axis& along : axes_) count *= visits(action, along) ? along.extent : 1;
    return count;
  }

  std::string word_type(Action action) const {
    if (action == Action::AtomicAdd) return word_bytes_ == 8 ? "u64" : "u32";
    return fmt::format("Chunk<{}>", action == Action::Survey ? 4 : word_bytes_);
  }

  // The widest word that every address allows. It may hold several elements of a row, or a part of a complex one.
  void choose_word(bool last_axis_is_row) {
    const std::int64_t item_bytes = word_bytes_;
    std::int64_t row_bytes = item_bytes;
    if (last_axis_is_row && axes_.back().table_stride == 1 && axes_.back().value_stride == 1) {
      row_bytes *= axes_.back().extent;
      axes_.pop_back();
    }
    std::vector<long long*> strides;
    for (indexing::Axis& along : axes_) strides.insert(strides.end(), {&along.table_stride, &along.value_stride});
    for (indexing::Lookup& lookup : lookups_) strides.push_back(&lookup.table_stride);
    std::int64_t bits =
        16 | row_bytes | reinterpret_cast<std::intptr_t>(header.table) | reinterpret_cast<std::intptr_t>(header.values);
    for (const long long* stride : strides) bits |= *stride * item_bytes;
    word_bytes_ = bits & -bits;
    for (long long* stride : strides) *stride = *stride * item_bytes / word_bytes_;
    axes_.push_back({row_bytes / word_bytes_, 0, 0, 1, 1, 0, 0});
  }

  bool fits_32_bits() const {
    std::int64_t table = 0;
    std::int64_t values = 0;
    for (const indexing::Axis& along : axes_) {
      table += (along.extent - 1) * std::abs(along.table_stride);
      values += (along.extent - 1) * std::abs(along.value_stride);
    }
    for (const indexing::Lookup& lookup : lookups_) table += (lookup.extent - 1) * std::abs(lookup.table_stride);
    std::int64_t largest = std::max({table, values, slots_, count_of(Action::Gather) + block_points});
    for (const IndexStream& index : indices_) {
      std::int64_t span = 0;
      for (std::size_t axis = 0; axis < index.strides.size(); ++axis) {
        span += (axes_[axis].extent - 1) * std::abs(index.strides[axis]);
      }
      largest = std::max(largest, span);
    }
    return largest < std::numeric_limits<std::int32_t>::max();
  }

  std::span<const IndexStream> indices_;
  std::vector<indexing::Axis> axes_;
  std::vector<indexing::Lookup> lookups_;
  std::int64_t word_bytes_;
  std::int64_t slots_ = 1;
  bool wide_ = false;
};

/// Where kernels report an index that is out of range, if that is asked for.
class StrayFlag {
 public:
  StrayFlag(Context& context, bool checks) : context_(context), memory_(context, checks ? sizeof(unsigned) : 0) {
    if (checks) context.set_to_zero(data(), sizeof(unsigned));
  }

  unsigned* data() const { return memory_.data<unsigned>(); }

  bool is_raised() const {
    unsigned raised = 0;
    if (data() != nullptr) context_.download(&raised, data(), sizeof(raised));
    return raised != 0;
  }

 private:
  Context& context_;
  Scratch memory_;
};

/// Gives the walk a table of claims, kept in `memory`, whose size is bounded by the number of points that claim.
void prepare_claims(Context& context, Walk& walk, std::optional<Scratch>& memory) {
  const std::int64_t claims = walk.survey_count();
  const bool hashes = walk.slots() / 8 > claims + 512;
  walk.header.hash_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(2 * claims - 1)));
  walk.header.crowded = walk.slots() * 2 < claims ? 1 : 0;
  const std::size_t entries =
      hashes ? std::size_t{1} << static_cast<unsigned>(walk.header.hash_bits) : static_cast<std::size_t>(walk.slots());
  const std::size_t bytes = entries * walk.claim_bytes();
  auto* data = memory.emplace(context, hashes ? 2 * bytes : bytes).data<std::byte>();
  context.set_to_zero(data, hashes ? 2 * bytes : bytes);
  walk.header.winners = data;
  walk.header.keys = hashes ? data + bytes : nullptr;
}

/// Each chunk of rows leaves two for the next round, but a chunk of one row leaves one.
std::int64_t rows_left_by(std::int64_t count) {
  if (count <= indexing::rows_per_chunk) return 0;
  return 2 * (count / indexing::rows_per_chunk) + std::min<std::int64_t>(2, count % indexing::rows_per_chunk);
}

class GpuIndexing final : public Indexing {
 public:
  explicit GpuIndexing(Context& context) : context_(context) {}

  bool gather(const IndexedAccess& access, const void* table, void* values) override {
    Walk walk(access, table, values, /*copies=*/true);
    const StrayFlag stray(context_, access.checks);
    walk.header.stray = stray.data();
    walk.run(context_, Action::Gather);
    return !stray.is_raised();
  }

  bool scatter(const IndexedAccess& access, const ScatterOptions& options, void* table, const void* values) override {
    const bool replaces = options.combine == Combine::Replace;
    Walk walk(access, table, values, replaces);
    const bool claims = replaces && !options.distinct && walk.order_matters();
    std::optional<Scratch> memory;
    if (claims) prepare_claims(context_, walk, memory);
    if (claims || access.checks) {
      const StrayFlag stray(context_, access.checks);
      walk.header.stray = stray.data();
      walk.run(context_, Action::Survey);
      if (stray.is_raised()) return false;
      walk.header.stray = nullptr;
    }
    walk.run(context_, !replaces ? Action::AtomicAdd : claims ? Action::StoreClaimed : Action::Store);
    return true;
  }

  // Integer sums come out the same in any order.
  bool needs_sorting(Combine combine, DType dtype) const override {
    return combine != Combine::Replace && (combine != Combine::Add || !is_integer(dtype) || itemsize(dtype) < 4);
  }

  void combine_sorted(const SortedRows& rows, void* table, const void* values) override {
    indexing::RunParameters round{};
    round.table = table;
    round.values = values;
    round.offsets = rows.offsets;
    round.order = reinterpret_cast<const long long*>(rows.order);
    round.count = rows.count;
    round.row_size = element_count(rows.row_shape);
    round.value_pitch = rows.value_pitch;
    round.value_step = rows.value_step;
    round.row_rank = static_cast<long long>(rows.row_shape.size());
    std::ranges::copy(rows.row_shape, round.row_shape);
    std::ranges::copy(rows.row_strides, round.row_strides);

    // All the memory comes first, so that running out of it changes nothing.
    std::deque<Scratch> memory;
    for (std::int64_t left = rows_left_by(rows.count); left > 0; left = rows_left_by(left)) {
      memory.emplace_back(context_, static_cast<std::size_t>(left * round.row_size) * itemsize(rows.dtype));
      memory.emplace_back(context_, static_cast<std::size_t>(left) * itemsize(rows.offset_dtype));
    }
    const Handwritten kernel = combine_runs_kernel(rows.dtype, rows.combine, rows.offset_dtype);
    for (auto next = memory.begin(); round.count > 0; round.count = rows_left_by(round.count)) {
      round.next_values = next != memory.end() ? next++->data() : nullptr;
      round.next_offsets = next != memory.end() ? next++->data() : nullptr;
      const std::int64_t threads = ceil_div(round.count, indexing::rows_per_chunk) * round.row_size;
      launch(context_, kernel, {.blocks = ceil_div(threads, indexing::block_threads), .overlaps = true}, &round);
      round.values = round.next_values;
      round.offsets = round.next_offsets;
      round.order = nullptr;
      round.value_pitch = round.row_size;
      round.value_step = 1;
    }
  }

 private:
  Context& context_;
};

}  // namespace

Handwritten indexed_kernel(Action action, std::string_view word, bool wide, std::size_t rank,
                           std::span<const IndexStream> indices) {
  std::string type = fmt::format("Indexed<indexing::Action({}), {}, {}, {}", static_cast<int>(action), word,
                                 wide ? "i64" : "i32", rank);
  for (const IndexStream& index : indices) type.append(", ").append(type_name(index.dtype));
  return {.files = files, .type = type + ">", .threads = indexing::block_threads};
}

Handwritten combine_runs_kernel(DType dtype, Combine combine, DType offset_dtype) {
  return {.files = files,
          .type = fmt::format("CombineRuns<{}, rules::Combine({}), {}>", type_name(dtype), static_cast<int>(combine),
                              type_name(offset_dtype)),
          .threads = indexing::block_threads};
}

Indexing& make_indexing(Context& context) { return *new GpuIndexing(context); }

}  // namespace strida::cuda
