// Einstein summation. Operands are combined two at a time: by `matmul` if each has axes of its own and they share one
// to sum over, and otherwise, as the work is then bound by memory, by a deferred sum of products.
#include <algorithm>
#include <array>
#include <bitset>
#include <limits>
#include <vector>

#include "engine/engine.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "ops/views.hpp"
#include "strida/contractions.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/manipulation.hpp"
#include "strida/operators.hpp"
#include "strida/products.hpp"
#include "strida/reductions.hpp"

namespace strida {

using namespace ops;

namespace {

// A label is a letter's code, or for an axis under an ellipsis its distance from the last such axis.
static_assert(max_ndim <= 'A');
constexpr std::size_t label_count = 'z' + 1;
constexpr std::size_t max_operands = 64;

using Labels = std::vector<std::size_t>;
using LabelSet = std::bitset<label_count>;
using Lengths = std::array<std::int64_t, label_count>;

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const std::size_t label : labels) set.set(label);
  return set;
}

Labels among(Labels labels, const LabelSet& set) {
  std::erase_if(labels, [&](std::size_t label) { return !set[label]; });
  return labels;
}

Labels operator+(Labels first, const Labels& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The subscripts of one operand, or of the result.
struct Pattern {
  Labels letters;
  /// How many letters come before the ellipsis, if there is one.
  std::optional<std::size_t> gap;

  explicit Pattern(std::string_view text) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char symbol = text[i];
      if ((symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z')) {
        letters.push_back(static_cast<std::size_t>(symbol));
      } else if (!gap && text.substr(i).starts_with("...")) {
        gap = letters.size();
        i += 2;
      } else if (symbol != ' ') {
        fail<ValueError>("einsum: subscripts are letters and at most one '...', but got '{}'", text);
      }
    }
  }

  /// The labels when the ellipsis stands for `hidden` axes.
  Labels labels(std::size_t hidden) const {
    Labels result = letters;
    for (std::size_t label = 0; label < hidden; ++label) result.insert(result.begin() + *gap, label);
    return result;
  }
};

struct Equation {
  std::vector<Labels> inputs;
  Labels output;
};

/// With no "->", the result has the axes under the ellipsis, and then the letters that occur once, in sorted order.
Labels implicit_output(const std::vector<Labels>& inputs, std::size_t hidden) {
  Labels output = Pattern("...").labels(hidden);
  std::array<int, label_count> uses{};
  for (const Labels& labels : inputs) {
    for (const std::size_t label : labels) ++uses[label];
  }
  for (std::size_t label = 'A'; label < label_count; ++label) {
    if (uses[label] == 1) output.push_back(label);
  }
  return output;
}

Equation parse(std::string_view subscripts, std::span<const Array> operands) {
  // It would cut short any message that quotes the subscripts.
  if (subscripts.find('\0') != std::string_view::npos) fail<ValueError>("einsum: the subscripts have a null character");
  const std::size_t arrow = subscripts.find("->");
  std::string_view rest = subscripts.substr(0, arrow);
  if (std::ranges::count(rest, ',') + 1 != std::ssize(operands)) {
    fail<ValueError>("einsum: subscripts '{}' do not match {} operands", subscripts, operands.size());
  }
  Equation equation;
  LabelSet given;
  std::size_t hidden = 0;
  for (const Array& operand : operands) {
    const std::string_view text = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    const Pattern pattern(text);
    const std::size_t rank = operand.shape().size();
    if (pattern.letters.size() > rank || (!pattern.gap && pattern.letters.size() < rank)) {
      fail<ValueError>("einsum: subscripts '{}' do not match an operand of shape {}", text, operand.shape());
    }
    hidden = std::max(hidden, rank - pattern.letters.size());
    equation.inputs.push_back(pattern.labels(rank - pattern.letters.size()));
    given |= set_of(pattern.letters);
  }
  if (arrow == std::string_view::npos) {
    equation.output = implicit_output(equation.inputs, hidden);
    return equation;
  }
  const Pattern result(subscripts.substr(arrow + 2));
  if (hidden > 0 && !result.gap) fail<ValueError>("einsum: the result of '{}' needs a '...'", subscripts);
  if ((set_of(result.letters) & given).count() != result.letters.size()) {
    fail<ValueError>("einsum: in '{}', the result's letters must differ and come from the operands", subscripts);
  }
  equation.output = result.labels(hidden);
  return equation;
}

/// A length of one broadcasts against another operand, but not along a diagonal.
Lengths measure(std::string_view subscripts, const Equation& equation, std::span<const Array> operands) {
  Lengths lengths;
  lengths.fill(1);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Labels& labels = equation.inputs[i];
    const Shape& shape = operands[i].shape();
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      std::int64_t& length = lengths[labels[axis]];
      if (length == 1) length = shape[axis];
      const auto first = static_cast<std::size_t>(std::ranges::find(labels, labels[axis]) - labels.begin());
      if (shape[axis] != shape[first] || (shape[axis] != length && shape[axis] != 1)) {
        fail<ValueError>("einsum: in '{}', axis {} of operand {}, of shape {}, does not match a length of {}",
                         subscripts, axis, i, shape, length);
      }
    }
  }
  return lengths;
}

/// An array with a different label on each axis, and no axis of length one.
struct Term {
  Array array;
  Labels labels;

  /// Takes the diagonal of axes that share a label.
  static Term of(const Array& operand, const Labels& labels) {
    const Layout& source = engine::layout(operand);
    Layout layout = {{}, {}, source.offset};
    Labels distinct;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (source.shape[axis] == 1) continue;
      const auto place = static_cast<std::size_t>(std::ranges::find(distinct, labels[axis]) - distinct.begin());
      if (place == distinct.size()) {
        distinct.push_back(labels[axis]);
        layout.shape.push_back(source.shape[axis]);
        layout.strides.push_back(0);
      }
      layout.strides[place] += source.strides[axis];
    }
    return {engine::view(operand, layout), distinct};
  }

  /// A view with an axis for each label of `order`, which has all of this term's. The others have length one.
  Array arranged(const Labels& order) const {
    check_rank("einsum", order.size());
    Dims axes;
    AxisMask absent = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      const auto found = std::ranges::find(labels, order[i]);
      if (found == labels.end()) {
        absent |= axis_bit(i);
      } else {
        axes.push_back(found - labels.begin());
      }
    }
    return with_axes(permuted(array, axes), absent);
  }
};

/// The positions of the labels that are not `kept`.
Dims summed_axes(const Labels& labels, const LabelSet& kept) {
  Dims axes;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (!kept[labels[axis]]) axes.push_back(static_cast<std::int64_t>(axis));
  }
  return axes;
}

Shape shape_of(const Labels& labels, const Lengths& lengths) {
  Shape shape;
  for (const std::size_t label : labels) shape.push_back(lengths[label]);
  return shape;
}

Term sum_out(const Term& term, const LabelSet& kept) {
  const Dims axes = summed_axes(term.labels, kept);
  if (axes.empty()) return term;
  return {sum(term.array, {.axis = axes, .dtype = term.array.dtype()}), among(term.labels, kept)};
}

/// The product of two terms, summed over the labels that are not `kept`, which they both have.
Term contract(const Term& a, const Term& b, const LabelSet& kept, const Lengths& lengths) {
  const LabelSet shared = set_of(a.labels) & set_of(b.labels);
  const Labels batch = among(a.labels, shared & kept);
  const Labels summed = among(a.labels, shared & ~kept);
  const Labels rows = among(a.labels, ~shared);
  const Labels columns = among(b.labels, ~shared);
  if (summed.empty() || rows.empty() || columns.empty()) {
    const Labels order = a.labels + columns;
    if (summed.empty()) return {a.arranged(order) * b.arranged(order), order};
    return {sum_of_products(a.arranged(order), b.arranged(order), summed_axes(order, kept)), among(order, kept)};
  }
  const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
    Shape shape = shape_of(batch, lengths);
    shape.push_back(element_count(shape_of(down, lengths)));
    shape.push_back(element_count(shape_of(across, lengths)));
    return reshape(term.arranged(batch + down + across), shape);
  };
  const Labels labels = batch + rows + columns;
  return {reshape(matmul(matrices(a, rows, summed), matrices(b, summed, columns)), shape_of(labels, lengths)), labels};
}

/// The labels that the result or a term other than `first` and `second` has.
LabelSet needed_beyond(const std::vector<LabelSet>& terms, std::size_t first, std::size_t second, LabelSet output) {
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i != first && i != second) output |= terms[i];
  }
  return output;
}

std::vector<LabelSet> label_sets(const std::vector<Term>& terms) {
  std::vector<LabelSet> sets(terms.size());
  std::ranges::transform(terms, sets.begin(), [](const Term& term) { return set_of(term.labels); });
  return sets;
}

/// The pair whose product frees the most elements, or adds the fewest.
std::pair<std::size_t, std::size_t> best_pair(const std::vector<Term>& terms, const std::vector<LabelSet>& sets,
                                              const LabelSet& output, const Lengths& lengths) {
  std::pair<std::size_t, std::size_t> best = {0, 1};
  double least = std::numeric_limits<double>::infinity();
  for (std::size_t second = 1; second < terms.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      const LabelSet result = (sets[first] | sets[second]) & needed_beyond(sets, first, second, output);
      double growth = 1;
      for (std::size_t label = 0; label < label_count; ++label) {
        if (result[label]) growth *= static_cast<double>(lengths[label]);
      }
      growth -= static_cast<double>(terms[first].array.size()) + static_cast<double>(terms[second].array.size());
      if (growth < least) std::tie(least, best) = std::pair(growth, std::pair(first, second));
    }
  }
  return best;
}

Term combine(std::vector<Term> terms, const LabelSet& output, const Lengths& lengths) {
  // Once each term has lost the labels that are its alone, whatever a pair can sum over is in both.
  const std::vector<LabelSet> given = label_sets(terms);
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i] = sum_out(terms[i], needed_beyond(given, i, i, output));
  while (terms.size() > 1) {
    const std::vector<LabelSet> sets = label_sets(terms);
    const auto [first, second] = best_pair(terms, sets, output, lengths);
    terms[first] = contract(terms[first], terms[second], needed_beyond(sets, first, second, output), lengths);
    terms.erase(terms.begin() + second);
  }
  return terms[0];
}

}  // namespace

Array einsum(std::string_view subscripts, std::span<const Array> operands, const EinsumOptions& options) try {
  if (operands.size() > max_operands) {
    fail<ValueError>("einsum: takes at most {} operands, not {}", max_operands, operands.size());
  }
  const Equation equation = parse(subscripts, operands);
  const Lengths lengths = measure(subscripts, equation, operands);
  const DType dtype =
      options.dtype ? *options.dtype : common_dtype(std::vector<Operand>(operands.begin(), operands.end()));
  const Shape shape = shape_of(equation.output, lengths);
  check_shape("einsum", shape, dtype);

  // The product of two half arrays is rounded once in any case. More would round what lies between.
  const DType working = operands.size() > 2 ? accumulator(dtype) : dtype;
  std::vector<Term> terms;
  for (const Array& operand : operands) {
    check_same_device("einsum", operands[0].device(), operand.device());
    check_cast("einsum", operand.dtype(), dtype, options.casting);
    Term& term = terms.emplace_back(Term::of(operand, equation.inputs[terms.size()]));
    term.array = convert("einsum", convert("einsum", term.array, dtype), working);
  }
  // A sum of no products is zero, even if another operand is not finite.
  const Array result = std::ranges::find(lengths, 0) != lengths.end()
                           ? zeros(shape, {dtype, operands[0].device()})
                           : combine(std::move(terms), set_of(equation.output), lengths).arranged(equation.output);
  // A sum of one element, or a 0-d result, takes no work but is a new value all the same.
  const bool may_be_view = !shape.empty() && set_of(equation.inputs[0]) == set_of(equation.output);
  const bool copies = !may_be_view && engine::same_storage(result, operands[0]);
  return asarray(copies ? copy(result) : result, {.dtype = dtype, .order = options.order});
} catch (...) {
  rethrow_as("einsum");
}

}  // namespace strida
