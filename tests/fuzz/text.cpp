// Fuzzes `loadtxt`, and `savetxt`'s formats. The first line is options, each a letter and one byte; the rest is a file.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "harness.hpp"
#include "strida/text_files.hpp"

namespace strida::fuzz {
namespace {

struct Case {
  LoadtxtOptions options;
  bool warns = false;
  /// Whether the file is read by a name that ends in ".gz".
  bool is_gzip = false;
  /// The size of a pipe's pieces.
  std::size_t piece_bytes = 5;
  /// A format to write the table with.
  std::optional<std::string> format;
};

Scalar cell_size(std::string_view cell) {
  if (cell.starts_with('!')) throw std::invalid_argument("a converter may fail");
  return cell.size();
}

Case parse_case(std::string_view line) {
  static constexpr std::array encodings = {"utf-8", "utf-16", "utf-32be", "cp1252", "shift_jis", "no such encoding"};
  static constexpr std::array wide_marks = {"\u00A0", "\u00A7", "\u2009", "\u201C", "\u3000", "//", ""};
  const std::array<Scalar, 5> fillings = {std::nan(""), 0, -1, 1e300, std::complex<double>(0, 1)};
  Case result;
  LoadtxtOptions& options = result.options;
  while (!line.empty()) {
    const unsigned letter = take_byte(line);
    if (letter == '%') {
      result.format = line;
      break;
    }
    const unsigned byte = take_byte(line);
    const std::int64_t number = static_cast<std::int64_t>(byte) - '0';
    const auto choice = [&](const auto& choices) { return choices[(byte - '0') % choices.size()]; };
    const std::string mark = byte >= 0xF0 ? choice(wide_marks) : std::string(1, static_cast<char>(byte));
    if (letter == 'y') options.dtype = choice(all_dtypes);
    if (letter == 'c') options.comments.push_back(mark);
    if (letter == 'C') options.comments.clear();
    if (letter == 'd') options.delimiter = mark;
    if (letter == 'q') options.quotechar = mark;
    if (letter == 'p') options.decimal = mark;
    if (letter == 't') options.thousands = mark;
    if (letter == 's') options.skiprows = number;
    if (letter == 'm') options.max_rows = number;
    if (letter == 'u') (options.usecols ? *options.usecols : options.usecols.emplace()).push_back(number);
    if (letter == 'U') options.usecols.emplace();
    if (letter == 'v') options.converters[number] = cell_size;
    if (letter == 'V') options.converter = cell_size;
    if (letter == 'n') options.ndmin = static_cast<int>(number);
    if (letter == 'e') options.encoding = choice(encodings);
    if (letter == 'f') options.filling_values = choice(fillings);
    if (letter == 'T') options.unpack = true;
    if (letter == 'w') result.warns = true;
    if (letter == 'z') result.is_gzip = true;
    if (letter == 'b') result.piece_bytes = byte + 1;
  }
  return result;
}

struct Outcome {
  std::optional<Array> table;
  /// The error, or else any warning.
  std::string message;
};

/// The message with which `call` refuses its input or its options, if it does.
template <class Call>
std::optional<std::string> refusal_of(const Call& call) {
  try {
    call();
    return std::nullopt;
  } catch (const ValueError& error) {
    return error.what();
  } catch (const TypeError& error) {
    return error.what();
  } catch (const OverflowError& error) {
    return error.what();
  }
}

Outcome read(const Input& input, Case given) {
  Outcome outcome;
  if (given.warns) given.options.warn = [&](const std::string& message) { outcome.message = message; };
  if (const auto refusal = refusal_of([&] { outcome.table = loadtxt(input, given.options); })) {
    require(refusal->starts_with("loadtxt: "), "a message names the operation");
    outcome.message = *refusal;
  }
  return outcome;
}

Outcome read_gzip(std::string_view file, const Case& given) {
  const auto path = std::filesystem::temp_directory_path() / ("strida-fuzz-" + std::to_string(getpid()) + ".gz");
  std::ofstream(path, std::ios::binary) << file;
  Outcome outcome = read(path, given);
  std::filesystem::remove(path);
  return outcome;
}

void require_alike(const Outcome& a, const Outcome& b, std::string_view what) {
  require(a.message == b.message && (a.table ? b.table && identical(*a.table, *b.table) : !b.table),
          std::string(what) + "\n  " + a.message + "\n  " + b.message);
}

void check_other_ways(std::string_view file, const Case& given, const Outcome& outcome) {
  // A fault in the encoding is met sooner by a reader that takes larger pieces.
  const Outcome piped = read(trickling(file, given.piece_bytes), given);
  if (outcome.message.find("is not text in the encoding") == std::string::npos) {
    require_alike(outcome, piped, "a pipe gives the table that memory does");
  }
  // A comment mark that starts with a letter turns off the quick way of reading rows. No cell can hold this one, which
  // is longer than the file.
  Case general = given;
  general.options.comments.emplace_back(4 * file.size() + 2, 'x');
  require_alike(outcome, read(in_memory(file), general), "the quick way of reading rows agrees with the general one");
}

void check_round_trip(const Array& table) {
  const DType dtype = table.dtype();
  std::ostringstream saved;
  savetxt(saved, table, {.fmt = dtype == bool_ || is_integer(dtype) ? "%d" : "%.17g"});
  const Array again = loadtxt(in_memory(saved.view()),
                              {.dtype = dtype, .skiprows = 0, .ndmin = table.ndim(), .max_rows = table.shape(0)});
  if (identical(again, table)) return;
  // Text does not keep a NaN's sign.
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const auto same_parts = [&](std::complex<double> a, std::complex<double> b) {
    return same(a.real(), b.real()) && same(a.imag(), b.imag());
  };
  require(saved.view().find("nan") != std::string_view::npos && again.shape() == table.shape() &&
              std::ranges::equal(again.to_vector<std::complex<double>>(), table.to_vector<std::complex<double>>(),
                                 same_parts),
          "what is saved loads again unchanged");
}

}  // namespace

bool exercise(std::string_view input) {
  const Case given = parse_case(take_until(input, '\n'));
  const Outcome outcome = given.is_gzip ? read_gzip(input, given) : read(in_memory(input), given);
  if (!given.is_gzip) check_other_ways(input, given, outcome);
  if (!outcome.table) return false;

  const Array& table = *outcome.table;
  require(table.dtype() == given.options.dtype && table.ndim() >= given.options.ndmin, "dtype and ndmin are obeyed");
  if (table.ndim() > 0 && table.size() > 0) check_round_trip(table);
  if (!given.format) return true;
  std::ostringstream saved;
  return !refusal_of([&] { savetxt(saved, table, {.fmt = *given.format}); });
}

}  // namespace strida::fuzz
