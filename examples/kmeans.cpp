// k-means clustering as plain broadcasting code. Strida fuses it, so the points x centres x features array of
// differences that it spells out is never stored.
#include <strida/strida.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "command_line.hpp"

namespace {

using examples::best_device;
using examples::parse_number;
using examples::reject;
using strida::Array;
using strida::newaxis;
using strida::Slice;
using strida::whole;

Array squared_distances(const Array& points, const Array& centres) {
  return sum(pow(points(whole, newaxis, whole) - centres(newaxis, whole, whole), 2), {.axis = 2});
}

/// Entry (i, j) is true if point j is nearest to centre i.
Array membership(const Array& distances) {
  const Array clusters = strida::arange(distances.shape(1), {.device = distances.device()});
  return argmin(distances, {.axis = 1}) == clusters(whole, newaxis);
}

struct Clustering {
  Array centres;
  std::vector<std::int64_t> sizes;
  /// The sum of the squared distances from each point to its centre.
  double inertia;
};

/// Lloyd's algorithm, started from the first `count` points.
Clustering kmeans(const Array& points, int count, int rounds) {
  Array centres = points[Slice{.stop = count}];
  for (int round = 0; round < rounds; ++round) {
    const Array members = membership(squared_distances(points, centres)).astype(points.dtype());
    const Array sizes = sum(members, {.axis = 1, .keepdims = true});
    centres = where(sizes > 0, matmul(members, points) / sizes, centres);  // an empty cluster keeps its centre
  }
  const Array distances = squared_distances(points, centres);
  const Array sizes = sum(membership(distances), {.axis = 1});
  const Array inertia = sum(min(distances, {.axis = 1}), {.dtype = strida::float64});
  return {centres, sizes.to_vector<std::int64_t>(), inertia.item<double>()};
}

constexpr std::string_view usage = R"(usage: kmeans [FILE] [options]

Clusters the rows of FILE, which is a .npy file or a table as text, or else 1,797 handwritten digits.

  --device NAME   cpu, cuda or cuda:N (default: STRIDA_DEVICE, or else the GPU if there is one)
  --dtype NAME    float32 or float64 (default: float64)
  --centres N     the number of clusters (default: 10)
  --rounds N      the number of updates (default: 20)
  --scale X       divide the data by X first (default: 1)

Text needs these only if a message asks for one: skiprows=2 is --skiprows 2.

  --delimiter C   --decimal C     --thousands C   --quotechar C        --encoding NAME
  --skiprows N    --max-rows N    --usecols LIST  --filling-values X   --comments TEXT

LIST is like 0,2,5 or 'range(1, 9)', and a tab is '\t'.
)";

struct Options {
  std::string path = DIGITS_PATH;
  strida::Device device;
  strida::DType dtype = strida::float64;
  int centres = 10;
  int rounds = 20;
  double scale = 1;
  strida::LoadtxtOptions text = {.ndmin = 2};
};

/// "0,2,5", or as messages spell them, "(0, 2, 5)" and "range(1, 9)".
std::vector<std::int64_t> parse_columns(const std::string& option, const std::string& text) {
  const std::string expected = "columns such as 0,2,5 or range(1, 9)";
  const bool is_range = text.starts_with("range");
  std::vector<std::int64_t> columns;
  for (std::size_t start = is_range ? 5 : 0; (start = text.find_first_not_of("(), ", start)) != std::string::npos;) {
    const std::string word = text.substr(start, text.find_first_of("(), ", start) - start);
    columns.push_back(
        parse_number<int>(option, word, expected, [](int n) { return n > -10'000'000 && n < 10'000'000; }));
    start += word.size();
  }
  if (columns.empty() || (is_range && (columns.size() != 2 || columns[0] >= columns[1])))
    reject(option, text, expected);
  if (is_range) {
    columns.resize(columns[1] - columns[0]);
    std::iota(columns.begin(), columns.end(), columns[0]);
  }
  return columns;
}

/// Takes one of the arguments of `loadtxt`, or returns false.
template <class Value>
bool parse_text_option(std::string option, const Value& value, strida::LoadtxtOptions& text) {
  std::ranges::replace(option, '_', '-');
  const auto count = [&] {
    return parse_number<std::int64_t>(option, value(), "a whole number from 0 up", [](auto n) { return n >= 0; });
  };
  if (option == "--delimiter") {
    text.delimiter = value();
    if (text.delimiter == "\\t") text.delimiter = "\t";
  } else if (option == "--decimal") {
    text.decimal = value();
  } else if (option == "--thousands") {
    text.thousands = value();
  } else if (option == "--quotechar") {
    text.quotechar = value();
  } else if (option == "--encoding") {
    text.encoding = value();
  } else if (option == "--comments") {
    text.comments = {value()};
  } else if (option == "--skiprows") {
    text.skiprows = count();
  } else if (option == "--max-rows") {
    text.max_rows = count();
  } else if (option == "--usecols") {
    text.usecols = parse_columns(option, value());
  } else if (option == "--filling-values") {
    text.filling_values = parse_number<double>(option, value(), "a finite number, such as 0, since k-means needs one",
                                               [](double x) { return std::isfinite(x); });
  } else {
    return false;
  }
  return true;
}

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  bool has_path = false;
  bool has_device = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const auto value = [&]() -> const std::string& {
      if (++i == arguments.size()) throw std::invalid_argument(argument + " needs a value");
      return arguments[i];
    };
    if (argument == "--device") {
      options.device = value();
      has_device = true;
    } else if (argument == "--dtype") {
      const std::string& name = value();
      if (name != "float32" && name != "float64") reject(argument, name, "float32 or float64");
      options.dtype = strida::parse_dtype(name);
    } else if (argument == "--centres") {
      options.centres = parse_number<int>(argument, value(), "a whole number from 1 up", [](int n) { return n >= 1; });
    } else if (argument == "--rounds") {
      options.rounds = parse_number<int>(argument, value(), "a whole number from 0 up", [](int n) { return n >= 0; });
    } else if (argument == "--scale") {
      options.scale = parse_number<double>(argument, value(), "a positive number",
                                           [](double x) { return x > 0 && std::isfinite(x); });
    } else if (parse_text_option(argument, value, options.text)) {
      continue;
    } else if (argument.starts_with('-') || has_path) {
      throw std::invalid_argument("unexpected argument '" + argument + "'; try --help");
    } else {
      options.path = argument;
      has_path = true;
    }
  }
  if (!has_device) options.device = best_device();
  options.text.device = options.device;
  return options;
}

/// One row for each entry along the file's first axis.
Array load_points(const Options& options) {
  const std::filesystem::path suffix = std::filesystem::path(options.path).extension();
  const Array data = suffix == ".npy" || suffix == ".NPY" ? strida::load(options.path, {.device = options.device})
                                                          : strida::loadtxt(options.path, options.text);
  const auto refuse = [&](const std::string& problem) {
    throw std::invalid_argument("'" + options.path + "' " + problem);
  };
  if (data.ndim() < 2 || data.size() == 0) refuse("has shape " + to_string(data.shape()) + ", not rows of features");
  if (is_complex(data.dtype())) refuse("holds complex numbers");
  if (data.shape(0) < options.centres) {
    refuse("has " + std::to_string(data.shape(0)) + " rows, too few for " + std::to_string(options.centres) +
           " centres");
  }
  Array points = reshape(data, {data.shape(0), -1}).astype(options.dtype) / options.scale;
  if (!all(isfinite(points))) refuse("holds values that are NaN or infinite");
  return points;
}

/// Draws the centres side by side, if their length is a square and they fit a terminal.
void draw(const Array& centres) {
  constexpr std::string_view shades = " .:-=+*#%@";
  constexpr std::int64_t line_width = 120;
  const std::int64_t side = std::llround(std::sqrt(centres.shape(1)));
  if (side * side != centres.shape(1) || side < 4 || side >= line_width) return;

  // Characters are twice as tall as they are wide, so a large image loses every other row and a small one is widened.
  const std::int64_t repeats = side <= 16 ? 2 : 1;
  const Array range = max(centres) - min(centres);
  const Array brightness = (centres - min(centres)) / where(range > 0, range, 1);
  const auto levels = round(brightness * (shades.size() - 1)).to_vector<std::size_t>();
  const std::int64_t per_line = line_width / (side * repeats + 1);
  for (std::int64_t first = 0; first < centres.shape(0); first += per_line) {
    std::cout << '\n';
    for (std::int64_t row = 0; row < side; row += 2 / repeats) {
      for (std::int64_t image = first; image < std::min(first + per_line, centres.shape(0)); ++image) {
        for (std::int64_t column = 0; column < side * repeats; ++column) {
          const auto pixel = static_cast<std::size_t>((image * side + row) * side + column / repeats);
          std::cout << shades[std::min(levels[pixel], shades.size() - 1)];
        }
        std::cout << ' ';
      }
      std::cout << '\n';
    }
  }
}

void run(const Options& options) {
  const Array points = load_points(options);
  strida::synchronize();  // so that loading is not timed
  const std::int64_t kernels_before = strida::stats().kernels_launched;
  const auto start = std::chrono::steady_clock::now();
  const Clustering result = kmeans(points, options.centres, options.rounds);
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  const strida::Stats stats = strida::stats();

  std::cout << std::fixed << "device: " << options.device;
  if (!options.device.is_cpu()) std::cout << " (" << strida::cuda::device_name(options.device) << ")";
  std::cout << "\npoints: " << points.shape(0) << " x " << points.shape(1) << ' ' << points.dtype();
  std::cout << "\ninertia: " << std::setprecision(3) << result.inertia << "\nsizes:";
  for (const std::int64_t size : result.sizes) std::cout << ' ' << size;
  std::cout << std::setprecision(1) << "\ntime: " << elapsed.count() << " ms";
  std::cout << "\nkernels launched: " << stats.kernels_launched - kernels_before;
  if (stats.kernels_compiled > 0)
    std::cout << "\nkernels compiled: " << stats.kernels_compiled << " (cached for the next run)";
  std::cout << "\npeak memory: " << static_cast<double>(stats.peak_bytes) / 1e6 << " MB\n";
  draw(result.centres);
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_command("kmeans", usage, {argv + 1, argv + argc},
                               [](const auto& arguments) { run(parse_options(arguments)); });
}
