// Fuzzes `einsum` against a second parser and a plain loop. The first line is the subscripts. The bytes after it choose
// the dtype, the order and then the operands, which mostly suit the subscripts.
#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include "harness.hpp"
#include "strida/contractions.hpp"
#include "strida/conversion.hpp"

namespace strida::fuzz {
namespace {

/// A letter's code, or for an axis under an ellipsis -1 for the last, -2 for the one before it, and so on.
using Labels = std::vector<int>;
using Lengths = std::map<int, std::int64_t>;

constexpr std::size_t most_operands = 64;
constexpr std::int64_t most_products = 256;

/// Nothing if the text is malformed.
std::optional<Labels> labels_of(std::string_view text, int hidden) {
  Labels labels;
  const std::size_t gap = text.find("...");
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (i == gap) {
      for (int label = -hidden; label < 0; ++label) labels.push_back(label);
      i += 2;
    } else if ((text[i] | ' ') >= 'a' && (text[i] | ' ') <= 'z') {
      labels.push_back(text[i]);
    } else if (text[i] != ' ') {
      return std::nullopt;
    }
  }
  return labels;
}

struct Factor {
  Labels labels;
  Shape shape;
  std::vector<std::int64_t> values;

  /// The element at the labels' positions, broadcast.
  std::int64_t at(const Lengths& position) const {
    std::int64_t index = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      index = index * shape[axis] + position.at(labels[axis]) % shape[axis];
    }
    return values[index];
  }
};

std::int64_t product_of(const Shape& shape) {
  std::int64_t product = 1;
  for (const std::int64_t length : shape) product *= length;
  return product;
}

class Problem {
 public:
  Problem(std::string_view subscripts, std::string_view choices) : choices_(choices) {
    constexpr std::array dtypes = {int64, float64, float32, int32, complex128, bool_};
    dtype = dtypes[choose() % dtypes.size()];
    order = static_cast<Order>(choose() % 4);
    const std::size_t arrow = subscripts.find("->");
    const std::string inputs = std::string(subscripts.substr(0, arrow)) + ',';
    for (std::string_view rest = inputs; !rest.empty();) add_operand(take_until(rest, ','));
    if (choose() == 0xFF) {
      operands.pop_back();
      is_valid = false;
    }
    measure();
    arrow == std::string_view::npos ? infer_output() : read_output(subscripts.substr(arrow + 2));
    is_valid &= operands.size() <= most_operands && output_.size() <= max_ndim;
  }

  Shape result_shape() const {
    Shape shape;
    for (const int label : output_) shape.push_back(lengths_.at(label));
    return shape;
  }

  std::vector<std::int64_t> result() const {
    std::vector<std::int64_t> sums(product_of(result_shape()));
    std::int64_t count = 1;
    for (const auto& [label, length] : lengths_) count *= length;
    Lengths position;
    for (std::int64_t step = 0; step < count; ++step) {
      for (std::int64_t rest = step; const auto& [label, length] : lengths_) {
        position[label] = rest % length;
        rest /= length;
      }
      std::int64_t product = 1;
      for (const Factor& factor : factors_) product *= factor.at(position);
      std::int64_t index = 0;
      for (const int label : output_) index = index * lengths_.at(label) + position[label];
      sums[index] = dtype == bool_ ? sums[index] | (product != 0 ? 1 : 0) : sums[index] + product;
    }
    return sums;
  }

  DType dtype = int64;
  Order order = Order::K;
  std::vector<Array> operands;
  bool is_valid = true;

 private:
  unsigned choose() { return take_byte(choices_); }

  // The loop over every label's positions must stay short.
  std::int64_t usual_length(int label) {
    if (!usual_.contains(label)) {
      constexpr std::array<std::int64_t, 8> lengths = {2, 3, 2, 3, 1, 4, 5, 0};
      const std::int64_t length = lengths[choose() % lengths.size()];
      usual_[label] = products_ * length <= most_products ? length : 1;
      products_ *= std::max<std::int64_t>(usual_[label], 1);
    }
    return usual_[label];
  }

  void add_operand(std::string_view text) {
    const unsigned variation = choose();
    const std::optional<Labels> labels = labels_of(text, static_cast<int>(variation % 4));
    Factor factor{.labels = labels.value_or(Labels()), .shape = {}, .values = {}};
    for (const int label : factor.labels) {
      const std::int64_t length = usual_length(label);
      // A shorter axis broadcasts if it has one element, and is otherwise a mistake. Long diagonals are cut short too.
      const bool is_shorter = choose() >= 0xF0 && length > 0;
      const std::int64_t chosen = length - (is_shorter ? 1 : 0);
      factor.shape.push_back(product_of(factor.shape) * chosen <= most_products && elements_fit(factor) ? chosen : 1);
    }
    if (!labels || factor.shape.size() > max_ndim) {
      is_valid = false;
      factor = {};
    } else if (variation == 0xFF && text.find("...") == std::string_view::npos) {
      is_valid = false;
      factor = {.labels = {}, .shape = factor.labels.empty() ? Shape(2) : Shape(), .values = {}};
    }
    // Only the first few have values beyond 1 and -1, so that every sum is exact in float32.
    for (std::int64_t i = 0; i < product_of(factor.shape); ++i) {
      noise_ = noise_ * 1664525U + 1013904223U;
      const std::int64_t random = noise_ >> 16U;
      factor.values.push_back(operands.size() < 3 ? random % 7 - 3 : random % 2 * 2 - 1);
    }
    operands.push_back(asarray(factor.values.data(), factor.shape, int64,
                               {.dtype = dtype, .order = variation % 8 < 4 ? Order::C : Order::F}));
    factors_.push_back(std::move(factor));
  }

  // An empty array's other lengths count too, since its size in bytes must not overflow without the zero.
  static bool elements_fit(const Factor& factor) {
    return std::ranges::count_if(factor.shape, [](std::int64_t length) { return length > 1; }) < 8;
  }

  void measure() {
    for (const Factor& factor : factors_) {
      Lengths own;
      for (std::size_t axis = 0; axis < factor.labels.size(); ++axis) {
        const std::int64_t length = factor.shape[axis];
        is_valid &= own.emplace(factor.labels[axis], length).first->second == length;
        std::int64_t& common = lengths_.emplace(factor.labels[axis], 1).first->second;
        is_valid &= length == common || length == 1 || common == 1;
        if (length != 1) common = length;
        ++uses_[factor.labels[axis]];
      }
    }
  }

  void infer_output() {
    for (const auto& [label, uses] : uses_) {
      if (label < 0 || uses == 1) output_.push_back(label);
    }
  }

  void read_output(std::string_view text) {
    const int hidden = uses_.empty() ? 0 : std::max(-uses_.begin()->first, 0);
    const std::optional<Labels> labels = labels_of(text, hidden);
    output_ = labels.value_or(Labels());
    is_valid &= labels && std::set(output_.begin(), output_.end()).size() == output_.size() &&
                std::ranges::all_of(output_, [&](int label) { return uses_.contains(label); }) &&
                (hidden == 0 || text.find("...") != std::string_view::npos);
  }

  std::string_view choices_;
  std::uint32_t noise_ = 0;
  Lengths usual_;
  std::int64_t products_ = 1;
  std::vector<Factor> factors_;
  Lengths lengths_;
  std::map<int, int> uses_;
  Labels output_;
};

}  // namespace

bool exercise(std::string_view input) {
  const std::string_view subscripts = take_until(input, '\n');
  const Problem problem(subscripts, input);
  const std::optional<Array> result =
      unless_refused([&] { return einsum(subscripts, problem.operands, {.order = problem.order}); });
  require(result.has_value() == problem.is_valid, "both parsers accept the subscripts, or neither does");
  if (!result) return false;

  require(result->dtype() == problem.dtype && result->shape() == problem.result_shape(), "dtype and shape are right");
  const auto same = [](std::complex<double> value, std::int64_t sum) { return value == static_cast<double>(sum); };
  require(std::ranges::equal(result->to_vector<std::complex<double>>(), problem.result(), same), "the sums are right");
  return true;
}

}  // namespace strida::fuzz
