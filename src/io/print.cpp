// Lays an array out as text: brackets, line breaks, summaries and the suffix of `repr`.
#include "strida/print.hpp"

#include <mutex>
#include <ostream>

#include "engine/engine.hpp"
#include "engine/tracing.hpp"
#include "io/element_text.hpp"
#include "ops/checks.hpp"

namespace strida {

namespace {

std::mutex options_mutex;
PrintOptions current_options;

void check_options(std::string_view name, const PrintOptions& options) {
  if (options.precision < 0 || options.edgeitems < 1) {
    fail<ValueError>("{}: precision must be at least 0 and edgeitems at least 1, got {} and {}", name,
                     options.precision, options.edgeitems);
  }
}

bool is_elided(const Array& x, std::size_t axis, const PrintOptions& options) {
  return x.size() > options.threshold && x.shape()[axis] > 2 * std::int64_t{options.edgeitems};
}

/// The elements that are shown, in C order. Only they leave the device.
std::vector<Scalar> shown_elements(const Array& x, const PrintOptions& options) {
  const Layout& layout = engine::layout(x);
  Layout edges = {{}, {}, layout.offset};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const std::int64_t extent = layout.shape[axis];
    if (extent == 1) continue;
    // The two ends of an axis become two axes: which end, and the place in it.
    const bool elided = is_elided(x, axis, options);
    if (elided) {
      edges.shape.push_back(2);
      edges.strides.push_back((extent - options.edgeitems) * layout.strides[axis]);
    }
    edges.shape.push_back(elided ? options.edgeitems : extent);
    edges.strides.push_back(layout.strides[axis]);
  }
  ops::check_rank("print", edges.shape.size());
  const Array shown = engine::view(x, edges);
  std::vector<std::byte> bytes(static_cast<std::size_t>(shown.nbytes()));
  engine::to_host(shown, bytes.data());
  std::vector<Scalar> elements;
  elements.reserve(static_cast<std::size_t>(shown.size()));
  for (std::size_t i = 0; i < bytes.size(); i += itemsize(x.dtype())) {
    elements.push_back(Scalar::from_bytes(x.dtype(), &bytes[i]));
  }
  return elements;
}

/// Writes the nested brackets of a non-empty array that has at least one axis.
class Typesetter {
 public:
  /// `comma` is "," or "". Lines may be `width` long.
  Typesetter(const Array& x, const PrintOptions& options, std::string_view comma, std::int64_t width)
      : x_(x),
        options_(options),
        comma_(comma),
        width_(width),
        words_(io::aligned_words(shown_elements(x, options), options)) {}

  /// `prefix` and then the array, whose later lines are indented to match.
  std::string write(std::string_view prefix) {
    text_ = prefix;
    margin_ = prefix.size();
    write_axis(0);
    return std::move(text_);
  }

 private:
  // Recurses as deep as the rank.
  void write_axis(std::size_t axis) {
    const std::size_t inner_axes = x_.shape().size() - axis - 1;
    const std::size_t indent = margin_ + axis + 1;
    const bool elided = is_elided(x_, axis, options_);
    const std::int64_t count = elided ? 2 * std::int64_t{options_.edgeitems} + 1 : x_.shape()[axis];
    text_ += '[';
    for (std::int64_t i = 0; i < count; ++i) {
      const bool is_gap = elided && i == options_.edgeitems;
      if (i > 0) text_ += comma_;
      if (inner_axes == 0) {
        write_word(is_gap ? "..." : std::string_view(words_[next_word_++]), indent, i == 0);
        continue;
      }
      if (i > 0) break_line(inner_axes, indent);
      if (is_gap) {
        text_ += "...";
      } else {
        write_axis(axis + 1);
      }
    }
    text_ += ']';
  }

  void write_word(std::string_view word, std::size_t indent, bool is_first) {
    if (!is_first) {
      text_ += ' ';
      // Every line leaves room for all the closing brackets.
      if (std::ssize(text_) - line_start_ + std::ssize(word) + x_.ndim() > width_) break_line(1, indent);
    }
    text_ += word;
  }

  void break_line(std::size_t newlines, std::size_t indent) {
    text_.erase(text_.find_last_not_of(' ') + 1).append(newlines, '\n');
    line_start_ = std::ssize(text_);
    text_.append(indent, ' ');
  }

  const Array& x_;
  const PrintOptions& options_;
  std::string_view comma_;
  std::int64_t width_;
  std::vector<std::string> words_;
  std::size_t next_word_ = 0;
  std::string text_;
  std::size_t margin_ = 0;
  std::int64_t line_start_ = 0;
};

/// What the elements alone do not tell, each item after ", ".
std::string repr_suffix(const Array& x, const PrintOptions& options) {
  std::string suffix;
  if ((x.size() == 0 && x.ndim() != 1) || x.size() > options.threshold) suffix += fmt::format(", shape={}", x.shape());
  const DType dtype = x.dtype();
  const bool implied = dtype == bool_ || dtype == int64 || dtype == float64 || dtype == complex128;
  if (!implied || x.size() == 0) suffix += fmt::format(", dtype={}", dtype);
  if (!x.device().is_cpu()) suffix += fmt::format(", device='{}'", x.device());
  return suffix;
}

}  // namespace

PrintOptions print_options() {
  const std::lock_guard lock(options_mutex);
  return current_options;
}

void set_print_options(const PrintOptions& options) {
  check_options("set_print_options", options);
  const std::lock_guard lock(options_mutex);
  current_options = options;
}

std::string to_string(const Array& x, const PrintOptions& options) {
  const tracing::Pause no_gradient;
  check_options("to_string", options);
  if (x.ndim() == 0) return to_string(x.item());
  return x.size() == 0 ? "[]" : Typesetter(x, options, "", options.linewidth).write("");
}

std::string repr(const Array& x, const PrintOptions& options) {
  const tracing::Pause no_gradient;
  check_options("repr", options);
  constexpr std::string_view prefix = "array(";
  std::string text(prefix);
  if (x.size() == 0) {
    text += "[]";
  } else if (x.ndim() == 0) {
    const Scalar element = x.item();
    text += x.dtype() == bool_ ? to_string(element) : io::aligned_words({&element, 1}, options)[0];
  } else {
    text = Typesetter(x, options, ",", std::int64_t{options.linewidth} - 1).write(prefix);
  }
  std::string suffix = repr_suffix(x, options);
  const std::size_t last_line = text.size() - (text.rfind('\n') + 1);
  if (!suffix.empty() && static_cast<std::int64_t>(last_line + suffix.size()) >= options.linewidth) {
    suffix = fmt::format(",\n{:{}}{}", "", prefix.size(), suffix.substr(2));
  }
  return text + suffix + ")";
}

std::ostream& operator<<(std::ostream& stream, const Array& x) { return stream << to_string(x); }

}  // namespace strida
