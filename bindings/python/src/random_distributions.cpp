// The distributions of `strida.random.Generator`.
#include "random.hpp"

namespace strida::python {
namespace {

using random::DrawOptions;
using Type = nb::class_<Generator>;

template <class>
using PassedOperand = Passed<Operand>;

/// A method that takes the parameters called `names`, and then `size`.
template <class Method, class... Names>
void define_draw(Type& type, const char* name, Method method, const char* doc, const Names&... names) {
  type.def(
      name,
      [name, method](Generator& self, PassedOperand<Names>... parameters, Passed<Dims> size, Passed<DType> dtype,
                     Passed<Device> device) {
        DrawCall call(name, device, {parameters.object...});
        return computed((self.*method)(call.operand(parameters.object)..., call.options(size, dtype)));
      },
      names..., "size"_a = nb::none(), nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(), doc);
}

/// Calls `draw` with options that suit `out`, which gives the size and dtype that are left out.
template <class Draw>
Boxed draw_into(const DrawCall& call, Passed<Dims> size, Passed<DType> dtype, Passed<Held> passed_out,
                const Draw& draw) {
  DrawOptions options = call.options(size, dtype);
  const std::optional<Held> out = call.get(passed_out);
  if (out) {
    const Array& array = out->array();
    if (options.size.has_value() && *options.size != array.shape()) {
      fail<ValueError>(call.name,
                       "size is " + to_string(*options.size) + ", but out has shape " + to_string(array.shape()));
    }
    if (options.dtype.value_or(array.dtype()) != array.dtype()) {
      reject(call.name, "the dtype of out", dtype.object);
    }
    if (!array.is_writable()) fail<ValueError>(call.name, "out is read-only");
    if (options.device != array.device()) fail<DeviceError>(call.name, "out is on another device than the draws");
    options = {array.shape(), array.dtype(), array.device()};
  }
  return computed(draw(options), out, Casting::No);
}

void define_standard(Type& type, const char* name, Array (Generator::*method)(const DrawOptions&), const char* doc) {
  type.def(
      name,
      [name, method](Generator& self, Passed<Dims> size, Passed<DType> dtype, Passed<Held> out, Passed<Device> device) {
        return draw_into(DrawCall(name, device, {out.object}), size, dtype, out,
                         [&](const DrawOptions& options) { return (self.*method)(options); });
      },
      "size"_a = nb::none(), "dtype"_a = nb::none(), "out"_a = nb::none(), nb::kw_only(), "device"_a = nb::none(), doc);
}

Boxed standard_exponential(Generator& self, Passed<Dims> size, Passed<DType> dtype, Passed<std::string> /*method*/,
                           Passed<Held> out, Passed<Device> device) {
  return draw_into(DrawCall("standard_exponential", device, {out.object}), size, dtype, out,
                   [&](const DrawOptions& options) { return self.standard_exponential(options); });
}

Boxed standard_gamma(Generator& self, Passed<Operand> shape, Passed<Dims> size, Passed<DType> dtype, Passed<Held> out,
                     Passed<Device> device) {
  DrawCall call("standard_gamma", device, {shape.object, out.object});
  return draw_into(call, size, dtype, out, [&](const DrawOptions& options) {
    return self.standard_gamma(call.operand(shape.object), options);
  });
}

Array dirichlet(Generator& self, Passed<Array> alpha, Passed<Dims> size, Passed<DType> dtype, Passed<Device> device) {
  const DrawCall call("dirichlet", device, {alpha.object});
  return self.dirichlet(call.array(alpha.object), call.options(size, dtype));
}

Array multinomial(Generator& self, Passed<Operand> n, Passed<Array> pvals, Passed<Dims> size, Passed<DType> dtype,
                  Passed<Device> device) {
  DrawCall call("multinomial", device, {n.object, pvals.object});
  return self.multinomial(call.operand(n.object), call.array(pvals.object), call.options(size, dtype));
}

Array multivariate_hypergeometric(Generator& self, Passed<Array> colors, Passed<std::int64_t> nsample,
                                  Passed<Dims> size, Passed<std::string> /*method*/, Passed<DType> dtype,
                                  Passed<Device> device) {
  const DrawCall call("multivariate_hypergeometric", device, {colors.object});
  return self.multivariate_hypergeometric(call.array(colors.object), to_integer(call, nsample.object),
                                          call.options(size, dtype));
}

Array multivariate_normal(Generator& self, Passed<Array> mean, Passed<Array> cov, Passed<Dims> size,
                          Passed<std::string> check_valid, Passed<double> tol, Passed<std::string> method,
                          Passed<DType> dtype, Passed<Device> device) {
  using enum random::Factorization;
  const DrawCall call("multivariate_normal", device, {mean.object, cov.object});
  const std::string check = to_text(call, check_valid.object);
  const std::string way = to_text(call, method.object);
  if (check != "warn" && check != "raise" && check != "ignore") {
    fail<ValueError>(call.name,
                     "check_valid must be 'warn', 'raise' or 'ignore', but got " + describe(check_valid.object));
  }
  if (way != "svd" && way != "eigh" && way != "cholesky") {
    fail<ValueError>(call.name, "method must be 'svd', 'eigh' or 'cholesky', but got " + describe(method.object));
  }
  random::MultivariateNormalOptions options = {.size = call.get(size),
                                               .check_valid = check != "ignore",
                                               .tol = to_real(call, tol.object),
                                               .method = way == "svd"    ? Svd
                                                         : way == "eigh" ? Eigh
                                                                         : Cholesky,
                                               .dtype = call.get(dtype),
                                               .device = call.home()};
  const Array centre = call.array(mean.object);
  const Array covariance = call.array(cov.object);
  try {
    return self.multivariate_normal(centre, covariance, options);
  } catch (const ValueError& error) {
    if (check != "warn") throw;
    // Any other fault than the covariance's is thrown again here.
    options.check_valid = false;
    Array result = self.multivariate_normal(centre, covariance, options);
    if (PyErr_WarnEx(PyExc_RuntimeWarning, error.what(), 1) != 0) throw nb::python_error();
    return result;
  }
}

void define_table(Type& type) {
#define STRIDA_REQUIRED(name) nb::arg(#name)
#define STRIDA_DEFAULT(name, value) (nb::arg(#name) = value)
#define STRIDA_STANDARD_DISTRIBUTION(name, doc) define_standard(type, #name, &Generator::name, doc);
#define STRIDA_DISTRIBUTION(name, ...) define_draw(type, #name, &Generator::name, __VA_ARGS__);
#include "strida/tables/distributions.def"
}

}  // namespace

void bind_distributions(Type& type) {
  const auto size = "size"_a = nb::none();
  const auto dtype = "dtype"_a = nb::none();
  const auto out = "out"_a = nb::none();
  const auto device = "device"_a = nb::none();
  define_table(type);
  type.def("standard_exponential", standard_exponential, size, dtype, "method"_a = "zig", out, nb::kw_only(), device,
           "Exponential, with mean 1; `method` has no effect.")
      .def("standard_gamma", standard_gamma, "shape"_a, size, dtype, out, nb::kw_only(), device, "Gamma, with scale 1.")
      .def("dirichlet", dirichlet, "alpha"_a, size, nb::kw_only(), dtype, device,
           "Shares that add up to 1, with means in proportion to the vector `alpha`.")
      .def("multinomial", multinomial, "n"_a, "pvals"_a, size, nb::kw_only(), dtype, device,
           "How often each outcome occurs in `n` trials, where the last has the chance that the others leave.")
      .def("multivariate_hypergeometric", multivariate_hypergeometric, "colors"_a, "nsample"_a, size,
           "method"_a = "marginals", nb::kw_only(), dtype, device,
           "How many of each kind are among `nsample` items taken from so many `colors`; `method` has no effect.")
      .def("multivariate_normal", multivariate_normal, "mean"_a, "cov"_a, size, "check_valid"_a = "warn",
           "tol"_a = 1e-8, nb::kw_only(), "method"_a = "svd", dtype, device,
           "Normal vectors with this mean and covariance matrix.");
}

}  // namespace strida::python
