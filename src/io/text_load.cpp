// `loadtxt`: looks at the first lines, and then reads the rest in batches that threads share.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>

#include "core/thread_pool.hpp"
#include "engine/blocking.hpp"
#include "engine/engine.hpp"
#include "io/text_bytes.hpp"
#include "io/text_rows.hpp"
#include "ops/checks.hpp"
#include "strida/manipulation.hpp"
#include "strida/text_files.hpp"

namespace strida {
namespace io::txt {
namespace {

constexpr std::int64_t no_limit = std::numeric_limits<std::int64_t>::max();
// A sample has this many rows, or fewer if they are long.
constexpr std::int64_t sample_rows = 200;
constexpr std::size_t sample_bytes = std::size_t{1} << 15U;
constexpr std::int64_t most_headings = 1000;
// A piece and its elements stay in a core's cache.
constexpr std::size_t piece_bytes = std::size_t{1} << 16U;
constexpr std::size_t pieces_per_thread = 8;
constexpr int most_threads = 32;

class Loader {
 public:
  Loader(const Input& input, const LoadtxtOptions& options)
      : options_(options),
        most_rows_(options.max_rows.value_or(no_limit)),
        input_(input, options.encoding, options.max_rows.has_value()),
        request_(options, input_.name()) {
    rows_.line = 1;
  }

  /// The table, with two axes.
  Array run(Device device) {
    skip_preamble();
    const Survey surveyed = survey_start();
    Doubts doubts(request_, surveyed.dialect.as_numpy);
    const Table table = settle(sample_, surveyed, request_, doubts);
    input_.consume(table.heading_bytes);
    rows_.line += table.heading_lines;
    read_rows(RowReader(table, request_), doubts);
    input_.put_back();
    check_totals(table, doubts);
    doubts.report();
    const std::size_t width = rows_.count > 0 ? table.columns.size() : request_.columns(1).size();
    return to_array({rows_.count, static_cast<std::int64_t>(width)}, device);
  }

 private:
  /// The line at `position` among those not consumed, or nothing at the end.
  std::string_view line_at(std::size_t position) {
    if (position == input_.lines().size() && !input_.extend(sample_bytes)) return {};
    return input_.lines().substr(position, next_line(input_.lines(), position) - position);
  }

  void drop_line(std::string_view line) {
    input_.consume(line.size());
    ++rows_.line;
  }

  bool is_empty_or_comment(std::string_view line) const {
    if (!request_.has_converters() || !options_.delimiter) line = trim(line);
    const auto starts_line = [&](const std::string& mark) { return line.starts_with(mark); };
    return line.empty() || is_line_end(line.front()) ||
           (std::ranges::any_of(options_.comments, starts_line) && spreadsheet_error_size(line) == 0);
  }

  void skip_preamble() {
    for (std::int64_t count = 0; count < options_.skiprows.value_or(0); ++count) {
      const std::string_view line = line_at(0);
      if (line.empty()) return;
      drop_line(line);
    }
    while (most_rows_ > 0) {
      const std::string_view line = line_at(0);
      // Excel takes its delimiter from such a line.
      const bool announces = line.starts_with("sep=") && line.find_first_of("\r\n") == 5 && !request_.has_converters();
      if (announces && !options_.usecols) sample_.announced = std::string(1, line[4]);
      if (line.empty() || !(is_empty_or_comment(line) || (announces && !options_.usecols))) return;
      drop_line(line);
    }
  }

  // The sample grows until it has enough rows below the headings. It takes no line that `max_rows` leaves unread.
  Survey survey_start() {
    sample_.line = rows_.line;
    std::size_t size = 0;
    std::int64_t lines = 0;
    for (std::int64_t lacking = std::min(sample_rows, most_rows_);;) {
      bool has_ended = false;
      // Each round surveys the whole sample again, so it may double.
      const std::size_t enough_bytes = size + std::max(size, sample_bytes);
      for (std::int64_t added = 0; added < lacking && (added < 3 || size < enough_bytes) && !has_ended;) {
        const std::string_view line = line_at(size);
        has_ended = line.empty();
        size += line.size();
        if (!is_empty_or_comment(line)) ++added, ++lines;
      }
      sample_.text = input_.lines().substr(0, size);
      Survey result = survey(sample_, request_);
      // A record that the sample ends in the middle of does not count.
      const bool is_cut = result.rows.size() == 1 && result.rows.front().cells.is_open;
      const std::int64_t found = result.found_numbers && !is_cut ? std::ssize(result.data()) : 0;
      const std::int64_t wanted = std::min<std::int64_t>(result.dialect.as_numpy ? 1 : 3, most_rows_);
      if (has_ended || found >= wanted || (lines > most_headings && !result.rows.empty())) return result;
      lacking = std::min(sample_rows, most_rows_ - found);
      // Going a line at a time is slow, and a table is unlikely to follow so many others.
      if (lines > sample_rows) lacking = std::max(lacking, lines);
    }
  }

  void read_rows(const RowReader& reader, Doubts& doubts) {
    const int threads = request_.has_converters() ? 1 : std::min(num_threads(), most_threads);
    const std::size_t batch_bytes = piece_bytes * pieces_per_thread * threads;
    for (bool is_last = false; rows_.count < most_rows_;) {
      const auto read_batch = [&] {
        if (threads > 1) read_in_pieces(reader, threads, doubts);
        input_.consume(reader.read(input_.lines(), is_last, most_rows_, rows_, doubts));
      };
      if (request_.has_converters() || input_.lines().size() < sample_bytes) {
        read_batch();
      } else {
        engine::run_blocking(read_batch);
      }
      if (is_last || rows_.count == most_rows_) return;
      // What is left is one open record. Doubling keeps a long one from being read over and over.
      const std::size_t left = input_.lines().size();
      const std::int64_t pieces = left > sample_bytes ? no_limit : most_rows_ - rows_.count;
      // A short file does not pay for a whole batch's memory.
      step_bytes_ = std::min(4 * step_bytes_, batch_bytes);
      is_last = !input_.extend(std::max(step_bytes_, left), pieces);
    }
  }

  // Each piece is read on the guess that it starts a record, and that nothing in it needs a message. Those before the
  // first wrong guess are kept. The caller reads the rest in order, when lines have their true numbers.
  void read_in_pieces(const RowReader& reader, int threads, const Doubts& doubts) {
    const std::string_view text = input_.lines();
    if (text.size() < piece_bytes) return;
    const std::size_t count = std::min(text.size() / (piece_bytes / 2), pieces_per_thread * threads);
    if (pieces_.size() < count) pieces_.resize(count);
    const bool ends_in_lf = text.ends_with('\n');
    const auto boundary = [&](std::size_t index) {
      if (index == 0 || index == count) return index == 0 ? 0 : text.size();
      // `find` passes quickly over a long row.
      const std::size_t position = text.size() / count * index;
      return next_line(text, ends_in_lf ? text.find('\n', position) : position);
    };
    parallel_for(static_cast<std::int64_t>(count), threads, [&](std::int64_t index, int /*thread*/) {
      Piece& piece = pieces_[index];
      piece.rows.elements.clear();
      piece.rows.count = piece.rows.line = 0;
      const std::size_t start = boundary(index);
      piece.bytes = boundary(index + 1) - start;
      try {
        Doubts own = doubts.is_settled() ? doubts : Doubts(request_, false);
        piece.is_sound = reader.read(text.substr(start, piece.bytes), false, no_limit, piece.rows, own) == piece.bytes;
      } catch (const std::exception&) {
        piece.is_sound = false;
      }
    });
    keep_sound_pieces(count, threads);
  }

  void keep_sound_pieces(std::size_t count, int threads) {
    std::size_t kept = 0;
    std::size_t bytes = 0;
    for (; kept < count; ++kept) {
      Piece& piece = pieces_[kept];
      if (!piece.is_sound || piece.rows.count >= most_rows_ - rows_.count) break;
      piece.offset = std::exchange(bytes, bytes + piece.rows.elements.size());
      if (piece.rows.count > 0) rows_.last_row_line = rows_.line + piece.rows.last_row_line;
      rows_.count += piece.rows.count;
      rows_.line += piece.rows.line;
      input_.consume(piece.bytes);
    }
    // Fresh pages cost as much as short numbers do, so the threads share them too.
    std::byte* const destination = rows_.elements.room(bytes);
    parallel_for(static_cast<std::int64_t>(kept), threads, [&](std::int64_t index, int /*thread*/) {
      const Piece& piece = pieces_[index];
      std::copy_n(piece.rows.elements.data(), piece.rows.elements.size(), destination + piece.offset);
    });
    rows_.elements.extend(bytes);
  }

  double element(std::int64_t row, std::size_t column, std::size_t width) const {
    const DType dtype = options_.dtype;
    const std::byte* bytes = rows_.elements.data() + (row * width + column) * itemsize(dtype);
    return dtype == float64 ? *reinterpret_cast<const double*>(bytes) : Scalar::from_bytes(dtype, bytes).to<double>();
  }

  bool last_is_total(std::size_t column, std::size_t width) const {
    const double last = element(rows_.count - 1, column, width);
    double sum = 0;
    double largest = 0;
    std::int64_t terms = 0;
    // A total of many rows that is no larger than the first few is not worth a pass over them all.
    constexpr std::int64_t glance = 1000;
    for (std::int64_t row = 0; row + 1 < rows_.count; ++row) {
      const double term = element(row, column, width);
      if (std::isnan(term) || term == 0) continue;
      sum += term;
      largest = std::max(largest, std::fabs(term));
      if (++terms == glance && std::fabs(last) <= largest) return false;
    }
    const double tolerance = options_.dtype == float32 ? 1e-6 : 1e-9;
    return terms >= 2 && last != 0 && std::isfinite(last) && std::fabs(sum - last) <= tolerance * std::fabs(last);
  }

  void check_totals(const Table& table, Doubts& doubts) const {
    const std::size_t width = table.columns.size();
    // A bare column such as 1, 2, 3, 6 is too likely to add up by chance.
    const bool is_bare_column = width == 1 && table.heading_lines == 0 && !options_.usecols;
    if (options_.max_rows || rows_.count < 4 || width == 0 || is_bare_column || is_complex(options_.dtype)) return;
    // A row of totals leaves some cells empty.
    bool has_total = false;
    for (std::size_t column = 0; column < width; ++column) {
      if (std::isnan(element(rows_.count - 1, column, width))) continue;
      has_total = last_is_total(column, width);
      if (!has_total) break;
    }
    if (!has_total) return;
    doubts.raise(rows_.last_row_line,
                 fmt::format("the last row is the sum of the others; give max_rows={} if it is a row of totals, or "
                             "max_rows={} if it is data",
                             rows_.count - 1, rows_.count));
  }

  Array to_array(const Shape& shape, Device device) {
    constexpr std::size_t step = std::size_t{8} << 20U;
    Elements& elements = rows_.elements;
    if (elements.size() == 0) return engine::allocate(shape, c_strides(shape), options_.dtype, device);
    if (!device.is_cpu()) return engine::from_host(elements.data(), shape, c_strides(shape), options_.dtype, device);
    Array result = engine::allocate(shape, c_strides(shape), options_.dtype, device);
    // Each part is given back as soon as it has moved, so the two copies never both exist.
    engine::run_kernel("loadtxt", {}, result, result.size(), [&](Backend& /*cpu*/, auto /*inputs*/, void* data) {
      while (elements.size() > 0) {
        const std::size_t kept = elements.size() - std::min(step, elements.size());
        std::memcpy(static_cast<std::byte*>(data) + kept, elements.data() + kept, elements.size() - kept);
        kept > 0 ? elements.truncate(kept) : elements.clear();
      }
    });
    return result;
  }

  // Apart in memory, since each thread writes its own counts for every row.
  struct alignas(128) Piece {
    Rows rows;
    /// The size of its text, and where its elements go among the batch's.
    std::size_t bytes = 0;
    std::size_t offset = 0;
    bool is_sound = false;
  };

  const LoadtxtOptions& options_;
  std::int64_t most_rows_;
  LineReader input_;
  Request request_;
  Sample sample_;
  Rows rows_;
  std::deque<Piece> pieces_;
  std::size_t step_bytes_ = sample_bytes;
};

}  // namespace
}  // namespace io::txt

Array loadtxt(const Input& input, const LoadtxtOptions& options) {
  io::txt::check_options(options);
  const Device device = ops::device_or_default(options.device);
  engine::backend_for(device);  // a missing device is reported before a long read
  Array table = io::txt::Loader(input, options).run(device);
  if (options.ndmin < 2) table = squeeze(table);
  if (table.ndim() < options.ndmin) table = reshape(table, {1});
  return options.unpack ? table.T() : table;
}

}  // namespace strida
