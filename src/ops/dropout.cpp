// Dropout. Its mask is a pending draw, so it fuses with its neighbours.
#include "ops/layering.hpp"
#include "strida/conversion.hpp"
#include "strida/creation.hpp"
#include "strida/layers.hpp"
#include "strida/operators.hpp"
#include "strida/random.hpp"

namespace strida::nn {

Array dropout(const Array& x, random::Generator& generator, const DropoutOptions& options) {
  const ops::Precision precision("dropout", x);
  if (!(options.p >= 0 && options.p <= 1)) fail<ValueError>("dropout: p must be from 0 to 1, but is {}", options.p);
  if (!options.training || options.p == 0) return precision.result(copy(x));
  const Array is_kept = generator.random({.size = x.shape(), .dtype = float32, .device = x.device()}) >= options.p;
  const double scale = options.p == 1 ? 0 : 1 / (1 - options.p);
  return precision.result(where(is_kept, precision.working(x) * scale, 0));
}

}  // namespace strida::nn
