// `savetxt`: brings the rows to the host in batches, which threads format.
#include <algorithm>
#include <exception>

#include "core/thread_pool.hpp"
#include "engine/blocking.hpp"
#include "engine/engine.hpp"
#include "io/text_bytes.hpp"
#include "io/text_cells.hpp"
#include "io/text_format.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/text_files.hpp"

namespace strida {
namespace io::txt {
namespace {

constexpr std::int64_t piece_elements = 4096;
constexpr std::int64_t batch_pieces = 64;

std::string replaced(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string result;
  for (std::size_t found = text.find(old); found != std::string_view::npos; found = text.find(old)) {
    result.append(text.substr(0, found)).append(replacement);
    text.remove_prefix(found + old.size());
  }
  return result.append(text);
}

/// NumPy's rules for turning `fmt` into the format of a whole row.
std::string row_format(const SavetxtOptions& options, std::int64_t columns, bool complex) {
  const auto& formats = options.column_formats;
  if (formats && std::ssize(*formats) != columns) {
    fail<ValueError>("savetxt: fmt has {} formats, but the array has {} columns", formats->size(), columns);
  }
  const std::int64_t signs = std::ranges::count(options.fmt, '%');
  if (!formats && signs != 1) {
    if (signs == (complex ? 2 : 1) * columns) return options.fmt;
    fail<ValueError>("savetxt: fmt {} has {} % signs, but needs 1 or {}", excerpt(options.fmt), signs,
                     (complex ? 2 : 1) * columns);
  }
  const std::string each = complex ? fmt::format(" ({0}+{0}j)", options.fmt) : options.fmt;
  std::string format;
  for (std::int64_t column = 0; column < columns; ++column) {
    format.append(column > 0 ? options.delimiter : "").append(formats ? (*formats)[column] : each);
  }
  return format;
}

std::string commented(const std::string& text, const SavetxtOptions& options) {
  return text.empty() ? "" : options.comments + replaced(text, "\n", "\n" + options.comments) + options.newline;
}

struct Piece {
  std::string text;
  std::exception_ptr error;
};

void write_rows(const Array& x, const RowFormat& format, const std::string& newline,
                FunctionRef<void(std::string_view)> write) {
  const std::int64_t rows = x.shape(0);
  const std::int64_t columns = x.size() / rows;
  const std::int64_t row_bytes = x.nbytes() / rows;
  const bool complex = is_complex(x.dtype());
  const std::int64_t piece_rows = ceil_div(piece_elements, std::max<std::int64_t>(columns, 1));
  const std::int64_t batch_rows =
      piece_rows *
      std::clamp<std::int64_t>(batch_pieces * piece_elements / std::max(columns, piece_elements), 1, batch_pieces);
  std::vector<std::byte> batch;
  std::vector<Piece> pieces;
  for (std::int64_t first = 0; first < rows; first += batch_rows) {
    const std::int64_t count = std::min(batch_rows, rows - first);
    batch.resize(count * row_bytes);
    engine::to_host(ops::sliced(x, 0, first, first + count), batch.data());
    pieces.resize(ceil_div(count, piece_rows));
    const auto format_piece = [&](std::int64_t index, int /*thread*/) {
      // Its neighbours share the piece's cache line.
      std::string text = std::move(pieces[index].text);
      text.clear();
      try {
        for (std::int64_t row = index * piece_rows; row < std::min(count, (index + 1) * piece_rows); ++row) {
          const std::size_t start = text.size();
          format.append(batch.data() + row * row_bytes, text);
          text += newline;
          if (complex)
            text.replace(start, std::string::npos, replaced(std::string_view(text).substr(start), "+-", "-"));
        }
      } catch (...) {
        pieces[index].error = std::current_exception();
      }
      pieces[index].text = std::move(text);
    };
    const int threads = num_threads();
    engine::run_blocking([&] { parallel_for(std::ssize(pieces), threads, format_piece); });
    for (const Piece& piece : pieces) {
      if (piece.error) std::rethrow_exception(piece.error);
      write(piece.text);
    }
  }
}

}  // namespace
}  // namespace io::txt

void savetxt(const Output& output, const Array& x, const SavetxtOptions& options) {
  using namespace io::txt;
  if (x.ndim() != 1 && x.ndim() != 2) fail<ValueError>("savetxt: needs 1 or 2 axes, but got shape {}", x.shape());
  if (options.encoding && options.encoder) fail<ValueError>("savetxt: give encoding or encoder, not both");
  const std::int64_t columns = x.ndim() == 1 ? 1 : x.shape(1);
  const bool complex = is_complex(x.dtype());
  std::optional<RowFormat> format;
  if (x.shape(0) > 0) {
    format.emplace(row_format(options, columns, complex), (complex ? 2 : 1) * columns, real_dtype(x.dtype()));
  }

  TextWriter writer(output, options.encoding);
  const auto write = [&](std::string_view text) {
    if (!text.empty()) options.encoder ? writer.write(options.encoder(text)) : writer.write(text);
  };
  write(commented(options.header, options));
  if (format) write_rows(x, *format, options.newline, write);
  write(commented(options.footer, options));
  if (options.encoder) writer.write(options.encoder({}));
  writer.commit();
}

}  // namespace strida
