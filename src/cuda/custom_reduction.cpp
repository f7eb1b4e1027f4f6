// kernels/custom_reduce.cuh explains lanes, splits and the second launch.
#include "cuda/custom_reduction.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>
#include <limits>

#include "core/fail.hpp"

namespace strida::cuda {
namespace {

constexpr std::int64_t threads = 256;
constexpr std::int64_t packs_at_once = 4;
/// Several waves of blocks, however many of them fit on a multiprocessor at once.
constexpr std::int64_t blocks_per_multiprocessor = 24;

/// The first words of the kernel's parameter, which differ between its two launches.
struct Stage {
  std::int64_t lane_bits = 0;
  std::int64_t tiles = 0;
  std::int64_t splits = 1;
  std::int64_t length = 0;
  std::int64_t merges = 0;
  void* partials = nullptr;

  void set_lanes(std::int64_t lanes, std::int64_t output_packs) {
    lane_bits = std::countr_zero(static_cast<std::uint64_t>(lanes));
    tiles = ceil_div(output_packs, threads / lanes);
  }
};

/// The power of two at or above `count`, within a block's threads.
std::int64_t threads_for(std::int64_t count) {
  return static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(count, 1, threads))));
}

/// Strides that number the elements along some axes in C order, and are zero along the others.
Strides counting_strides(const Shape& shape, AxisMask axes) {
  Strides strides = Strides::filled(shape.size(), 0);
  std::int64_t step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (has_axis(axes, axis)) strides[axis] = std::exchange(step, step * shape[axis]);
  }
  return strides;
}

Strides output_strides(const Layout& layout, const Shape& shape, AxisMask reduced) {
  const bool keeps_axes = layout.shape.size() == shape.size();
  Strides strides = Strides::filled(shape.size(), 0);
  for (std::size_t axis = 0, own = 0; axis < shape.size(); ++axis) {
    if (!has_axis(reduced, axis)) strides[axis] = layout.strides[own];
    if (keeps_axes || !has_axis(reduced, axis)) ++own;
  }
  return strides;
}

/// The axes in the order that the inputs have in memory.
struct AxisGroups {
  AxisGroups(const Shape& shape, AxisMask mask, std::span<const Track> inputs) {
    std::vector<const Strides*> strides;
    for (const Track& track : inputs) strides.push_back(&track.strides);
    for (const std::int64_t axis : axis_order(shape, strides, true)) {
      const bool is_reduced = has_axis(mask, axis);
      (is_reduced ? reduced : kept).push_back(axis);
      (is_reduced ? length : outputs) *= shape[axis];
      if (shape[axis] > 1) are_columns = !is_reduced;
    }
  }

  Dims kept;
  Dims reduced;
  std::int64_t outputs = 1;
  std::int64_t length = 1;
  /// Whether the fastest axis is kept.
  bool are_columns = false;
};

}  // namespace

struct CustomReduction::Plan {
  CustomCall call;
  /// The arrays that are read, then the counters, then the arrays that are written.
  std::vector<Track> tracks = {};
  DType first_output = float64;
  std::int64_t length = 0;
  /// The packs along the reduction, across the outputs, and across the fastest run of outputs.
  std::int64_t packs = 0;
  std::int64_t output_packs = 0;
  std::int64_t adjacent_packs = 1;
  std::int64_t outputs = 0;

  Stage first_stage(std::int64_t multiprocessors) const {
    // Neighbouring threads take up to a warp of neighbouring columns, and each lane has a full step where it can.
    const std::int64_t most = threads / std::min<std::int64_t>(threads_for(adjacent_packs), 32);
    std::int64_t lanes = std::min(most, threads_for(packs / packs_at_once / 2 + 1));
    while (lanes < std::min(most, packs) && output_packs * lanes < multiprocessors * threads) lanes *= 2;
    Stage stage{.length = length};
    stage.set_lanes(lanes, output_packs);
    // A second launch costs as much as several steps.
    const std::int64_t steps = packs / (lanes * packs_at_once);
    if (steps >= 8)
      stage.splits = std::clamp<std::int64_t>(multiprocessors * blocks_per_multiprocessor / stage.tiles, 1, steps / 2);
    return stage;
  }
};

CustomReduction::CustomReduction(CustomDefinition definition, ReductionCode code)
    : definition_(std::move(definition)), code_(std::move(code)) {
  const std::string text = fmt::format("{}\n{}\n{}", code_.map, code_.post_map, definition_.preamble);
  counts_outputs_ = mentions(text, "_i") || mentions(text, "_j");
  counts_reduced_ = mentions(text, "_J") || mentions(text, "_j");
}

CustomReduction::Plan CustomReduction::plan(const Work& work) const {
  const Shape& shape = work.shape;
  Plan planned{.call = {definition_, work.arguments}};
  CustomCall& call = planned.call;
  std::vector<Track>& tracks = planned.tracks;
  tracks.reserve(work.arguments.size() + 2);
  call.add_tracks(false, [&](const Layout& layout) { return broadcast_strides(layout, shape); }, tracks);
  const AxisGroups axes(shape, work.reduced, tracks);
  std::int64_t item_bytes = 1;
  for (const Track& track : tracks) item_bytes = std::max<std::int64_t>(item_bytes, itemsize(track.dtype));
  if (counts_reduced_) tracks.push_back(Track::counter("_J", counting_strides(shape, work.reduced)));
  if (counts_outputs_) tracks.push_back(Track::counter("_i", counting_strides(shape, ~work.reduced)));
  const std::size_t inputs = tracks.size();
  call.add_tracks(true, [&](const Layout& layout) { return output_strides(layout, shape, work.reduced); }, tracks);

  const TrackLoops kept(shape, axes.kept, tracks);
  const TrackLoops reduced(shape, axes.reduced, tracks);
  const bool columns = axes.are_columns;
  const TrackLoops& inner = columns ? kept : reduced;
  // Wider packs would take too many registers. Only a pack along the reduction can be cut short.
  std::int64_t width = std::min<std::int64_t>(16 / item_bytes, columns ? 4 : 8);
  while (columns && axes.outputs % width != 0) width /= 2;
  for (std::size_t slot = 0; slot < inputs; ++slot) {
    while (width > 1 && !inner.allows_packs(tracks[slot], slot, width, columns ? &reduced : &kept)) width /= 2;
  }
  planned.length = axes.length;
  planned.outputs = axes.outputs;
  planned.packs = columns ? axes.length : axes.length / width;
  planned.output_packs = columns ? axes.outputs / width : axes.outputs;
  planned.adjacent_packs = columns ? kept.extents.back() / width : 1;
  const auto first_output = std::ranges::find_if(definition_.parameters, &CustomParameter::is_output);
  planned.first_output = work.arguments[first_output - definition_.parameters.begin()].dtype;

  const bool wide = needs_wide_index(shape, tracks);
  call.types.reserve(512);
  call.words.reserve(64);
  fmt::format_to(std::back_inserter(call.types), "using _Plan = _strida::ReducePlan<{}, {}, {}, {}, {}, {}",
                 wide ? "long long" : "int", kept.extents.size(), reduced.extents.size(), width, columns,
                 tracks.size());
  const auto put_list = [&](std::size_t begin, std::size_t end) {
    call.types += ", _strida::List<";
    for (std::size_t slot = begin; slot < end; ++slot) {
      if (slot > begin) call.types += ',';
      call.put_track_type(tracks[slot], slot, width > 1 && inner.strides[slot].back() == 0);
    }
    call.types += '>';
  };
  put_list(0, inputs);
  put_list(counts_outputs_ ? inputs - 1 : inputs, tracks.size());
  call.types += ">;\n";
  call.words.resize(sizeof(Stage) / sizeof(std::int64_t));
  call.words.push_back(axes.outputs);
  call.put_addresses(tracks);
  call.put_loops(kept, wide);
  call.put_loops(reduced, wide);
  call.put_indexer(element_count(shape));
  call.put_indexer(axes.outputs);
  call.put_other_arguments();
  return planned;
}

std::string CustomReduction::text_of(const Plan& planned) const {
  std::string inputs;
  std::string outputs;
  for (const Track& track : planned.tracks) {
    if (track.use != Track::Use::Written) inputs += (inputs.empty() ? "" : ", ") + declaration_of(track);
    if (track.use == Track::Use::Written || track.name == "_i") outputs += ", " + declaration_of(track);
  }
  const DType output = planned.first_output;
  const std::string_view type =
      code_.type.empty() ? custom_type_name(output == float16 || output == bfloat16 ? float32 : output) : code_.type;
  const std::string body = fmt::format(
      R"(  [[maybe_unused]] const auto& _in_ind = _p._in_ind;
  [[maybe_unused]] const auto& _out_ind = _p._out_ind;
  using _type_reduce = {};
  const auto _map = [&]({}) __attribute__((always_inline)) {{
    {}
    return static_cast<_type_reduce>(
{}
    );
  }};
  const auto _reduce = [&](_type_reduce a, _type_reduce b) __attribute__((always_inline)) -> _type_reduce {{
    return (
{}
    );
  }};
  const auto _post_map = [&](_type_reduce a{}) {{
{}
    ;
  }};
  _p._plan.run(_type_reduce({}), _map, _reduce, _post_map);
)",
      type, inputs,
      counts_outputs_ && counts_reduced_ ? "[[maybe_unused]] const long long _j = _J * _out_ind.size() + _i;" : "",
      code_.map, code_.reduce, outputs, code_.post_map, code_.identity);
  return planned.call.source("strida/detail/reduce.cuh", body, "  _strida::Indexer<1> _in_ind, _out_ind;\n", body);
}

UserSource CustomReduction::source(const Work& work) const { return custom_source(definition_, text_of(plan(work))); }

void CustomReduction::launch(Context& context, const Work& work) {
  Plan planned = plan(work);
  Stage stage = planned.first_stage(context.properties().multiprocessors);
  if (stage.tiles > std::numeric_limits<std::int32_t>::max()) {
    fail<ValueError>("{}: shape {} needs {} blocks, more than a GPU can launch", definition_.name, work.shape,
                     stage.tiles);
  }
  const ModuleFunction& kernel = variants_.find(context, definition_, planned.call, [&] { return text_of(planned); });
  const auto run = [&](bool overlaps) {
    std::memcpy(planned.call.words.data(), &stage, sizeof(stage));
    context.launch(
        kernel.function(),
        {.blocks = static_cast<std::uint32_t>(stage.tiles * stage.splits), .threads = threads, .overlaps = overlaps},
        planned.call.words.data());
  };
  // Overlapping spreads long blocks unevenly.
  if (stage.splits == 1) return run((planned.packs >> stage.lane_bits) <= 8 * packs_at_once);

  // Only the compiler knows the size of the caller's type. Shared memory has room for one value in each thread.
  const std::int64_t value_bytes = kernel.static_shared_bytes() / threads;
  const Scratch partials(context, static_cast<std::size_t>(stage.splits * planned.outputs * value_bytes));
  stage.partials = partials.data();
  run(false);
  stage = {.length = stage.splits, .merges = 1, .partials = stage.partials};
  stage.set_lanes(threads_for(stage.length / packs_at_once), planned.output_packs);
  run(true);
}

}  // namespace strida::cuda
