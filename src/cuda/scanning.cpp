// Running totals, selection and counting, on a GPU. docs/internals/scans.md has the overview.
#include "cuda/scanning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "cuda/routines.hpp"
#include "program/primitive.hpp"

namespace strida::cuda {
namespace {

constexpr std::array<std::string_view, 3> scan_files = {"scan_rules.hpp", "scan_parameters.hpp", "scan.cuh"};
constexpr std::array<std::string_view, 4> select_files = {"scan_rules.hpp", "scan_parameters.hpp", "scan.cuh",
                                                          "select.cuh"};
constexpr std::array<std::string_view, 3> tally_files = {"scan_rules.hpp", "scan_parameters.hpp", "tally.cuh"};

constexpr int block_threads = 256;
constexpr int tally_threads = 512;
constexpr std::int64_t tally_shared_bytes = std::int64_t{48} * 1024;

DType totals_dtype(const Scan& scan) { return is_half(scan.dtype) ? float32 : scan.dtype; }

/// The first four arguments of both scan templates.
std::string scan_types(const Scan& scan) {
  return fmt::format("static_cast<rules::Running>({}), {}, {}, {}", static_cast<int>(scan.operation),
                     type_name(scan.source_dtype), type_name(totals_dtype(scan)), type_name(scan.dtype));
}

/// How `RowScan` lays a tile over threads: packs of 16 bytes of results, and 32 registers of totals for each thread.
struct RowTile {
  int warps = 16;
  int width;
  int packs;

  explicit RowTile(const Scan& scan)
      : width(static_cast<int>(16 / itemsize(scan.dtype))),
        packs(static_cast<int>(128 / std::max<std::size_t>(itemsize(totals_dtype(scan)), 4)) / width) {
    // Its long formula is inlined for each element.
    if (scan.operation == Running::LogAddExp) packs = 1;
  }
  int size() const { return warps * 32 * packs * width; }
};

/// See `scan::Board`.
std::size_t board_bytes(std::int64_t tiles) {
  std::size_t entries = 0;
  for (auto last = static_cast<std::size_t>(tiles - 1); last > 0; last >>= 5U) entries += (last | 31U) + 1;
  return entries * board_entry_words * sizeof(std::uint64_t);
}

/// How many rows of a column one thread takes. It does not depend on the GPU, and so neither do the results.
std::int64_t chunk_length(const Scan& scan) {
  constexpr std::int64_t shortest = 16;
  constexpr std::int64_t enough_threads = 1 << 18;
  const std::int64_t columns = scan.outer * scan.inner;
  if (scan.length <= 4 * shortest) return scan.length;
  // Threads of a narrow array share cache lines with their own next rows, and must use them before they are evicted.
  if (scan.inner * static_cast<std::int64_t>(itemsize(scan.dtype)) < 32) return shortest;
  // Chunks cost a second read, which is more than a quarter of the threads lose.
  if (columns >= enough_threads / 4) return scan.length;
  return ceil_div(ceil_div(scan.length, enough_threads / columns), shortest) * shortest;
}

/// The shared memory that a pass needs, or 0 if its bins do not fit there.
std::uint32_t shared_bytes(const Tally& tally, TallyPass pass) {
  const std::int64_t bytes_per_bin = pass == TallyPass::Sum ? 16 : 4;
  return tally.bins <= tally_shared_bytes / bytes_per_bin ? static_cast<std::uint32_t>(tally.bins * bytes_per_bin) : 0;
}

class GpuScanning final : public Scanning {
 public:
  explicit GpuScanning(Context& context) : context_(context) {}

  void scan(const Scan& scan) override { scan.inner == 1 ? scan_rows(scan) : scan_columns(scan); }

  std::int64_t mark(const void* mask, const Marks& marks) override {
    const bool is_one_tile = marks.tiles() == 1;
    const MarkParameters parameters = {
        .mask = static_cast<const unsigned char*>(mask),
        .words = reinterpret_cast<unsigned*>(marks.words),
        .counts = reinterpret_cast<unsigned long long*>(is_one_tile ? marks.ends() : marks.counts()),
        .size = marks.size};
    start(mark_kernel(reinterpret_cast<std::uintptr_t>(mask) % 16 == 0), marks.tiles(), &parameters);
    std::int64_t count = 0;
    if (!is_one_tile) {
      scan_rows({.source = marks.counts(),
                 .source_dtype = int64,
                 .result = marks.ends(),
                 .dtype = int64,
                 .length = marks.tiles()});
    }
    context_.download(&count, marks.ends() + marks.tiles() - 1, sizeof(count));
    return count;
  }

  void select(const Marks& marks, const void* source, std::size_t element_bytes, void* result) override {
    const SelectParameters parameters = {.words = reinterpret_cast<const unsigned*>(marks.words),
                                         .ends = reinterpret_cast<const unsigned long long*>(marks.ends()),
                                         .source = source,
                                         .result = result};
    const bool aligned = reinterpret_cast<std::uintptr_t>(source) % element_bytes == 0;
    start(select_kernel(source == nullptr ? 0 : element_bytes, aligned), marks.tiles(), &parameters);
  }

  void tally(const Tally& tally) override {
    const auto bins = static_cast<std::size_t>(tally.bins);
    TallyParameters parameters = {
        .values = tally.values,
        .edges = tally.edges,
        .weights = tally.weights,
        .result = tally.result,
        .exponents = nullptr,
        .sums = nullptr,
        .size = tally.size,
        .bins = tally.bins,
        // Of 128 bits, the sign and a significand take 54, and the sum needs room to grow.
        .spare_bits = 74 - static_cast<int>(std::bit_width(static_cast<std::uint64_t>(tally.size)))};
    if (tally.weights == nullptr) {
      context_.set_to_zero(tally.result, bins * sizeof(std::int64_t));
      return run_pass(tally, TallyPass::Count, parameters);
    }
    const std::size_t bytes = 5 * bins * sizeof(unsigned);
    const Scratch words(context_, bytes);
    context_.set_to_zero(words.data(), bytes);
    parameters.sums = words.data<unsigned>();
    parameters.exponents = parameters.sums + 4 * bins;
    run_pass(tally, TallyPass::Measure, parameters);
    run_pass(tally, TallyPass::Sum, parameters);
    start(finish_tally_kernel(), ceil_div(tally.bins, block_threads), &parameters);
  }

 private:
  void start(const Handwritten& kernel, std::int64_t blocks, const void* parameters) {
    launch(context_, kernel, {.blocks = blocks, .overlaps = true}, parameters);
  }

  void scan_rows(const Scan& scan) {
    const std::int64_t size = scan.outer * scan.length;
    const std::int64_t tiles = ceil_div(size, RowTile(scan).size());
    const std::size_t bytes = board_bytes(tiles);
    const Scratch board(context_, bytes);
    if (bytes > 0) context_.set_to_zero(board.data(), bytes);
    const RowScanParameters parameters = {scan.source, scan.result, board.data<unsigned long long>(), size,
                                          scan.length};
    start(row_scan_kernel(scan), tiles, &parameters);
  }

  void scan_columns(const Scan& scan) {
    const std::int64_t length = chunk_length(scan);
    const std::int64_t chunks = ceil_div(scan.length, length);
    const std::int64_t threads = scan.outer * chunks * scan.inner;
    const DType dtype = totals_dtype(scan);
    const std::size_t bytes = chunks > 1 ? static_cast<std::size_t>(threads) * itemsize(dtype) : 0;
    const Scratch totals(context_, bytes);
    const Scratch running(context_, bytes);
    ColumnScanParameters parameters = {scan.source, scan.result, totals.data(), scan.outer,
                                       scan.length, scan.inner,  length,        chunks};
    const Grid grid = {.blocks = ceil_div(threads, block_threads)};
    if (chunks > 1) {
      launch(context_, column_scan_kernel(scan, true), grid, &parameters);
      scan_columns({scan.operation, totals.data(), dtype, running.data(), dtype, scan.outer, chunks, scan.inner});
      parameters.chunk_totals = running.data();
    }
    launch(context_, column_scan_kernel(scan, false), grid, &parameters);
  }

  void run_pass(const Tally& tally, TallyPass pass, const TallyParameters& parameters) {
    const std::uint32_t bytes = shared_bytes(tally, pass);
    // A block's values must repay merging its bins, and be too few to overflow a 32-bit count.
    const std::int64_t worthwhile =
        ceil_div(tally.size, std::max<std::int64_t>(std::int64_t{4} * tally_threads, bytes / 2));
    const std::int64_t resident = std::int64_t{4} * context_.properties().multiprocessors;
    const std::int64_t blocks = std::max(std::min(worthwhile, resident), ceil_div(tally.size, std::int64_t{1} << 31));
    launch(context_, tally_kernel(tally, pass), {.blocks = blocks, .shared_bytes = bytes}, &parameters);
  }

  Context& context_;
};

}  // namespace

Handwritten row_scan_kernel(const Scan& scan) {
  const RowTile tile(scan);
  return {.files = scan_files,
          .type = fmt::format("RowScan<{}, {}, {}, {}, {}>", scan_types(scan), scan.outer > 1, tile.warps, tile.packs,
                              tile.width),
          .threads = 32 * tile.warps,
          .resident_blocks = 2};
}

Handwritten column_scan_kernel(const Scan& scan, bool only_totals) {
  return {scan_files, fmt::format("ColumnScan<{}, {}>", scan_types(scan), only_totals), block_threads};
}

Handwritten mark_kernel(bool aligned) {
  return {select_files, fmt::format("Mark<{}>", aligned), rules::mask_tile / 32};
}

Handwritten select_kernel(std::size_t element_bytes, bool aligned) {
  const std::string_view type = element_bytes == 8 ? "c64" : "c128";
  return {select_files,
          element_bytes == 0 ? "Select<i64, true>"
          : aligned          ? fmt::format("Select<Chunk<{}>, false>", element_bytes)
                             : fmt::format("Select<{}, false>", type),
          rules::mask_tile / 32, 4};
}

Handwritten tally_kernel(const Tally& tally, TallyPass pass) {
  return {tally_files,
          fmt::format("Tally<static_cast<tally::TallyPass>({}), {}, {}, {}, {}>", static_cast<int>(pass),
                      type_name(tally.dtype), type_name(tally.edges != nullptr ? tally.edge_dtype : int64),
                      type_name(tally.weight_dtype), shared_bytes(tally, pass) > 0),
          tally_threads};
}

Handwritten finish_tally_kernel() { return {tally_files, "FinishTally", block_threads}; }

Scanning& make_scanning(Context& context) { return *new GpuScanning(context); }

}  // namespace strida::cuda
