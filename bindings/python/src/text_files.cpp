// The compiled halves of `loadtxt` and `savetxt`. `strida/_text_files.py` brings Python's files and codecs to them.
#include "strida/text_files.hpp"

#include <algorithm>
#include <memory>

#include "define.hpp"
#include "file_objects.hpp"
#include "parts.hpp"

namespace strida::python {
namespace {

std::vector<std::string> to_texts(const Call& call, nb::handle sequence) {
  std::vector<std::string> texts;
  for (const nb::handle entry : sequence) texts.push_back(to_text(call, entry));
  return texts;
}

// The strings that an iterator gives. `loadtxt` holds the interpreter's lock whenever it reads a stream.
class IteratorSource final : public ByteSource {
 public:
  IteratorSource(nb::handle iterator, bool gives_lines, bool is_thrifty)
      : iterator_(iterator), gives_lines_(gives_lines), is_thrifty_(is_thrifty) {}

  std::size_t read(std::span<std::byte> buffer) override {
    std::size_t count = 0;
    while (count < buffer.size()) {
      if (!rest_.empty()) {
        const std::size_t copied = rest_.copy(reinterpret_cast<char*>(&buffer[count]), buffer.size() - count);
        rest_.remove_prefix(copied);
        count += copied;
      } else if (std::exchange(owes_line_end_, false)) {
        buffer[count++] = std::byte{'\n'};
      } else if ((is_thrifty_ && count > 0) || !advance()) {
        break;
      }
    }
    return count;
  }

 private:
  bool advance() {
    piece_ = nb::steal(PyIter_Next(iterator_.ptr()));
    if (!piece_.is_valid()) {
      if (PyErr_Occurred() != nullptr) throw nb::python_error();
      return false;
    }
    if (PyUnicode_Check(piece_.ptr()) && !PyUnicode_IS_ASCII(piece_.ptr())) {
      piece_ = owned(PyUnicode_AsEncodedString(piece_.ptr(), "utf-8", "surrogateescape"));
    }
    if (PyUnicode_Check(piece_.ptr())) {
      rest_ = {static_cast<const char*>(PyUnicode_DATA(piece_.ptr())),
               static_cast<std::size_t>(PyUnicode_GET_LENGTH(piece_.ptr()))};
    } else if (PyBytes_Check(piece_.ptr())) {
      rest_ = {PyBytes_AS_STRING(piece_.ptr()), static_cast<std::size_t>(PyBytes_GET_SIZE(piece_.ptr()))};
    } else {
      reject("loadtxt", "lines that are str or bytes", piece_);
    }
    owes_line_end_ = gives_lines_ && !rest_.ends_with('\n');
    return true;
  }

  nb::handle iterator_;
  bool gives_lines_;
  bool is_thrifty_;
  nb::object piece_;
  /// The part of `piece_` that has not been read.
  std::string_view rest_;
  bool owes_line_end_ = false;
};

/// Leaves what the function raised in `cause`.
TextConverter to_converter(nb::handle function, DType dtype, std::optional<nb::python_error>& cause) {
  if (PyCallable_Check(function.ptr()) == 0) reject("loadtxt", "converters that can be called", function);
  return [function, dtype, &cause](std::string_view cell) {
    try {
      const nb::object result = owned(PyObject_CallOneArg(function.ptr(), decoded(cell).ptr()));
      if (const auto number = as_number(result)) return *number;
      // NumPy also stores None, strings and whatever has `__float__`.
      const nb::object element = nb::module_::import_("numpy").attr("asarray")(result, numpy_dtype(dtype));
      return to_scalar({"loadtxt"}, nb::object(element[nb::tuple()]));
    } catch (nb::python_error& error) {
      const std::string description = nb::repr(error.value()).c_str();
      cause.emplace(std::move(error));
      throw ValueError(description);
    }
  };
}

Array load_text(nb::handle source, bool gives_lines, nb::handle arguments) {
  const Call call{"loadtxt"};
  const auto get = [&]<class T>(const char* name, T& option) {
    option = Parameter<T>::convert(call, nb::object(arguments[name]));
  };
  LoadtxtOptions options;
  get("dtype", options.dtype);
  get("delimiter", options.delimiter);
  get("skiprows", options.skiprows);
  get("unpack", options.unpack);
  get("max_rows", options.max_rows);
  get("quotechar", options.quotechar);
  get("decimal", options.decimal);
  get("thousands", options.thousands);
  get("filling_values", options.filling_values);
  get("device", options.device);
  const std::int64_t ndmin = to_integer(call, nb::object(arguments["ndmin"]));
  options.ndmin = static_cast<int>(std::clamp<std::int64_t>(ndmin, INT32_MIN, INT32_MAX));
  options.comments = to_texts(call, nb::object(arguments["comments"]));
  if (const nb::object usecols = arguments["usecols"]; !usecols.is_none()) {
    options.usecols.emplace();
    for (const nb::handle column : usecols) options.usecols->push_back(to_integer(call, column));
  }
  std::optional<nb::python_error> cause;
  const nb::object converters = arguments["converters"];
  if (nb::isinstance<nb::dict>(converters)) {
    for (const auto [column, function] : nb::borrow<nb::dict>(converters)) {
      options.converters[to_integer(call, column)] = to_converter(function, options.dtype, cause);
    }
  } else if (!converters.is_none()) {
    options.converter = to_converter(converters, options.dtype, cause);
  }
  options.warn = [](const std::string& message) {
    if (PyErr_WarnFormat(PyExc_UserWarning, 2, "%s", message.c_str()) < 0) throw nb::python_error();
  };

  const Input input = PyIter_Check(source.ptr()) != 0
                          ? Input(std::make_shared<IteratorSource>(source, gives_lines, options.max_rows.has_value()))
                          : Input(to_path(call, source).bytes);
  try {
    return loadtxt(input, options);
  } catch (const ValueError& error) {
    if (!cause) throw;
    if (!cause->matches(PyExc_Exception)) throw *std::move(cause);
    const nb::object type = nb::module_::import_("strida.exceptions").attr("ValueError");
    nb::raise_from(*cause, type, "%s", error.what());
  }
}

void save_text(nb::handle destination, nb::handle values, nb::handle encoder, nb::handle arguments) {
  const Call call{"savetxt"};
  const auto get = [&](const char* name) { return to_text(call, nb::object(arguments[name])); };
  SavetxtOptions options{.delimiter = get("delimiter"),
                         .newline = get("newline"),
                         .header = get("header"),
                         .footer = get("footer"),
                         .comments = get("comments")};
  if (const nb::object format = arguments["fmt"]; nb::isinstance<nb::str>(format)) {
    options.fmt = to_text(call, format);
  } else {
    options.column_formats = to_texts(call, format);
  }
  if (!encoder.is_none()) {
    options.encoder = [&](std::string_view text) {
      const nb::bytes bytes(encoder(decoded(text)));
      return std::string(bytes.c_str(), bytes.size());
    };
  }
  const Array x = is_array(values) ? unbox(values) : to_array(call, values, {.device = Device::cpu()});
  savetxt(to_output(call, destination, Contents::Text), x, options);
}

}  // namespace

void bind_text_files(nb::module_& module) {
  define(module, "_loadtxt", "Reads a path, or an iterator of lines or of pieces of text.", load_text, "source"_a,
         "gives_lines"_a, "arguments"_a);
  define(module, "_savetxt", "Writes to a path or to a file in text mode.", save_text, "destination"_a,
         "values"_a.none(), "encoder"_a.none(), "arguments"_a);
}

}  // namespace strida::python
