// Small work, and code that knows of threads, gets one element for each thread. Other work moves 16 bytes at a time
// where strides and addresses allow, and otherwise has several loads in flight.
#include "cuda/custom_map.hpp"

#include <algorithm>
#include <iterator>
#include <limits>

#include "core/fail.hpp"

namespace strida::cuda {
namespace {

constexpr std::int64_t pack_bytes = 16;
constexpr std::int64_t plain_threads = 128;
constexpr std::int64_t packed_threads = 256;
/// With fewer elements than this for each multiprocessor, giving a thread several would leave some of the GPU idle.
constexpr std::int64_t elements_for_packs = 4096;

bool takes_address(std::string_view code, std::string_view name) {
  for (std::size_t at = code.find('&'); at != std::string_view::npos; at = code.find('&', at + 1)) {
    if (code.substr(at).starts_with("&&")) {
      ++at;
      continue;
    }
    const std::size_t next = std::min(code.find_first_not_of(" \t\n(", at + 1), code.size());
    if (code.substr(next).starts_with(name) && mentions(code.substr(next, name.size() + 1), name)) return true;
  }
  return false;
}

bool knows_of_threads(std::string_view code) {
  const auto has = [&](std::string_view part) { return code.find(part) != std::string_view::npos; };
  return has("threadIdx") || has("blockIdx") || has("blockDim") || has("gridDim") || has("__shared__") ||
         has("_sync") || has("cooperative_groups");
}

/// The outputs decide, since scattered writes cost more than scattered reads.
Dims loop_order(const Shape& shape, std::span<const Track> tracks) {
  std::vector<const Strides*> strides;
  for (const Track::Use use : {Track::Use::Written, Track::Use::Read}) {
    for (const Track& track : tracks) {
      if (track.use == use) strides.push_back(&track.strides);
    }
  }
  return axis_order(shape, strides, true);
}

std::int64_t widest_pack(const TrackLoops& loops, std::span<const Track> tracks, std::int64_t widest) {
  std::int64_t width = widest;
  for (std::size_t slot = 0; slot < tracks.size(); ++slot) {
    while (width > 1 && !loops.allows_packs(tracks[slot], slot, width)) width /= 2;
  }
  return width;
}

}  // namespace

struct CustomMap::Plan {
  CustomCall call;
  std::vector<Track> tracks = {};
  std::int64_t blocks = 0;
  std::int64_t threads = 0;
};

CustomMap::CustomMap(CustomDefinition definition, MapCode code)
    : definition_(std::move(definition)), code_(std::move(code)) {
  // A macro may stand for anything.
  std::string text = code_.operation + "\n" + definition_.preamble;
  for (const std::string& option : definition_.options) text.append("\n").append(option);
  counts_ = mentions(text, "i") || mentions(text, "_ind") || mentions(text, "include");
  needs_plain_threads_ = knows_of_threads(text) || !code_.loop_prep.empty() || !code_.after_loop.empty() ||
                         std::ranges::any_of(definition_.parameters, [&](const CustomParameter& parameter) {
                           return parameter.is_output && !parameter.is_raw && takes_address(text, parameter.name);
                         });
}

CustomMap::Plan CustomMap::plan(const Work& work, int multiprocessors) const {
  const Shape& shape = work.shape;
  const std::int64_t size = element_count(shape);
  Plan planned{.call = {definition_, work.arguments}};
  CustomCall& call = planned.call;
  std::vector<Track>& tracks = planned.tracks;
  tracks.reserve(work.arguments.size() + 1);
  const auto strides_of = [&](const Layout& layout) { return broadcast_strides(layout, shape); };
  call.add_tracks(false, strides_of, tracks);
  call.add_tracks(true, strides_of, tracks);
  std::int64_t item_bytes = 1;
  for (const Track& track : tracks) item_bytes = std::max<std::int64_t>(item_bytes, itemsize(track.dtype));
  if (counts_ || tracks.empty()) tracks.push_back(Track::counter("i", c_strides(shape)));

  const bool is_plain = needs_plain_threads_ || work.block_size;
  const TrackLoops loops(shape, loop_order(shape, is_plain ? std::span<const Track>() : tracks), tracks);
  std::int64_t width = 1;
  std::int64_t count = 1;
  if (!is_plain && size >= elements_for_packs * multiprocessors) {
    // A raw array is most often indexed near `i`, and is then read best by neighbouring threads.
    const bool has_raw = std::ranges::any_of(definition_.parameters, &CustomParameter::is_raw);
    width = has_raw ? 1 : widest_pack(loops, tracks, pack_bytes / item_bytes);
    count = std::clamp<std::int64_t>(pack_bytes / (width * item_bytes), 1, 4);
  }
  planned.threads = work.block_size.value_or(width * count > 1 ? packed_threads : plain_threads);
  planned.blocks = ((size - 1) / (planned.threads * width * count)) + 1;

  const bool wide = needs_wide_index(shape, tracks);
  const Shape indexed = code_.reduce_dims ? Shape(size) : shape;
  call.types.reserve(512);
  call.words.reserve(64);
  fmt::format_to(std::back_inserter(call.types),
                 "constexpr int _rank = {};\nusing _Plan = _strida::MapPlan<{}, {}, {}, {}", indexed.size(),
                 wide ? "long long" : "int", loops.extents.size(), width, count);
  for (std::size_t slot = 0; slot < tracks.size(); ++slot) {
    call.types += ',';
    call.put_track_type(tracks[slot], slot, width > 1 && loops.strides[slot].back() == 0);
  }
  call.types += ">;\n";
  call.words.push_back(size);
  call.put_addresses(tracks);
  call.put_loops(loops, wide);
  call.put_indexer(indexed);
  call.put_other_arguments();
  return planned;
}

std::string CustomMap::text_of(const Plan& planned) const {
  std::string parameters;
  for (const Track& track : planned.tracks) parameters += (parameters.empty() ? "" : ", ") + declaration_of(track);
  // The loop that runs once lets the operation say `continue`.
  const std::string body =
      fmt::format(R"(  [[maybe_unused]] const auto& _ind = _p._ind;
  {};
  _p._plan.run([&]({}) __attribute__((always_inline)) {{
    {}
    do {{
{}
      ;
    }} while (false);
  }});
  {};
)",
                  code_.loop_prep + "\n", parameters,
                  counts_ ? "[[maybe_unused]] const _strida::IndexerAt<_rank> _ind(_p._ind, i);" : "", code_.operation,
                  code_.after_loop + "\n");
  return planned.call.source("strida/detail/map.cuh", body, "  _strida::Indexer<_rank> _ind;\n", body);
}

UserSource CustomMap::source(const Work& work, int multiprocessors) const {
  return custom_source(definition_, text_of(plan(work, multiprocessors)));
}

void CustomMap::launch(Context& context, const Work& work) {
  const Plan planned = plan(work, context.properties().multiprocessors);
  if (planned.blocks > std::numeric_limits<std::int32_t>::max()) {
    fail<ValueError>("{}: shape {} needs {} blocks, more than a GPU can launch", definition_.name, work.shape,
                     planned.blocks);
  }
  const ModuleFunction& kernel = variants_.find(context, definition_, planned.call, [&] { return text_of(planned); });
  if (planned.threads > kernel.max_threads()) {
    fail<ValueError>("{}: block_size is {}, but this kernel can have at most {} threads in a block", definition_.name,
                     planned.threads, kernel.max_threads());
  }
  context.launch(kernel.function(),
                 {.blocks = static_cast<std::uint32_t>(planned.blocks),
                  .threads = static_cast<std::uint32_t>(planned.threads),
                  .overlaps = true},
                 planned.call.words.data());
}

}  // namespace strida::cuda
