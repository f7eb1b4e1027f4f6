// The mapping from C++ exception types to those of `strida.exceptions`.
#include "errors.hpp"

#include <exception>
#include <new>

#include "strida/cuda_compiler.hpp"
#include "strida/error.hpp"
#include "strida/io.hpp"
#include "strida/statistics.hpp"

namespace strida::python {
namespace {

// Never released: an error may be raised while the interpreter shuts down.
nb::handle exceptions_module;

template <class Exception>
bool is(const Error& error) {
  return dynamic_cast<const Exception*>(&error) != nullptr;
}

const char* type_name(const Error& error) {
  if (is<AxisError>(error)) return "AxisError";
  if (is<EOFError>(error)) return "EOFError";
  if (is<LinAlgError>(error)) return "LinAlgError";
  if (is<ValueError>(error)) return "ValueError";
  if (is<TypeError>(error)) return "TypeError";
  if (is<IndexError>(error)) return "IndexError";
  if (is<OverflowError>(error)) return "OverflowError";
  if (is<cuda::CompileError>(error)) return "CompileError";
  if (is<DeviceError>(error)) return "DeviceError";
  if (is<OutOfMemoryError>(error)) return "OutOfMemoryError";
  if (is<BufferError>(error)) return "BufferError";
  if (is<ZeroDivisionError>(error)) return "ZeroDivisionError";
  return "Error";
}

// A message may quote a path or a damaged file, which need not be UTF-8.
nb::object decoded(const std::string& text) {
  return owned(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

void set_error(const Error& error) noexcept {
  try {
    const nb::object message = decoded(error.what());
    const auto* file_error = dynamic_cast<const FileError*>(&error);
    const nb::object raised = file_error != nullptr
                                  ? exceptions_module.attr("_file_error")(file_error->error_number(), message)
                                  : exceptions_module.attr(type_name(error))(message);
    if (const auto* compile_error = dynamic_cast<const cuda::CompileError*>(&error)) {
      raised.attr("log") = decoded(compile_error->log());
      raised.attr("source") = decoded(compile_error->source());
    }
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  } catch (nb::python_error& failure) {
    failure.restore();
  } catch (...) {
    PyErr_NoMemory();
  }
}

}  // namespace

void register_exceptions() {
  exceptions_module = nb::module_::import_("strida.exceptions").release();
  nb::register_exception_translator([](const std::exception_ptr& exception, void* /*payload*/) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      set_error(error);
    }
  });
}

void raise_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    set_error(error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  } catch (...) {
    PyErr_SetString(PyExc_SystemError, "unknown C++ exception");
  }
}

std::string describe(nb::handle object) {
  // Unlike repr, this shortens large containers and survives a __repr__ that raises.
  return nb::str(nb::module_::import_("reprlib").attr("repr")(object)).c_str();
}

void reject(std::string_view operation, std::string_view expected, nb::handle object) {
  fail<TypeError>(operation, "expected " + std::string(expected) + ", but got " + describe(object) + " of type " +
                                 Py_TYPE(object.ptr())->tp_name);
}

}  // namespace strida::python
