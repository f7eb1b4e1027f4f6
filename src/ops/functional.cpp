#include "strida/functional.hpp"

#include <vector>

#include "ops/checks.hpp"
#include "strida/creation.hpp"
#include "strida/grids.hpp"
#include "strida/indexing.hpp"
#include "strida/manipulation.hpp"

namespace strida {

Array apply_along_axis(const std::function<Array(const Array&)>& function, std::int64_t axis, const Array& x) {
  const auto along = static_cast<std::int64_t>(ops::checked_axis("apply_along_axis", axis, x.shape().size()));
  const Array vectors = moveaxis(x, along, -1);
  Shape outer = vectors.shape();
  outer.pop_back();
  const std::int64_t count = element_count(outer);
  if (count == 0) fail<ValueError>("apply_along_axis: shape {} has no vector along axis {}", x.shape(), along);

  Array result;
  std::vector<Index> position(outer.size(), Index(0));
  for (std::int64_t flat = 0; flat < count; ++flat) {
    std::int64_t rest = flat;
    for (std::size_t i = outer.size(); i-- > 0; rest /= outer[i]) position[i] = Index(rest % outer[i]);
    const Array value = function(index(vectors, position));
    if (flat == 0) {
      Shape shape = outer;
      for (const std::int64_t extent : value.shape()) shape.push_back(extent);
      result = empty(shape, {.dtype = value.dtype(), .device = x.device()});
    }
    assign(result, position, value);
  }
  Dims from;
  Dims to;
  for (std::int64_t added = 0; added < result.ndim() - std::ssize(outer); ++added) {
    from.push_back(std::ssize(outer) + added);
    to.push_back(along + added);
  }
  return moveaxis(result, from, to);
}

Array fromfunction(const std::function<Array(std::span<const Array>)>& function, const Shape& shape,
                   const FromfunctionOptions& options) {
  std::vector<Array> positions = sparse_indices(shape, {.dtype = options.dtype, .device = options.device});
  for (Array& position : positions) position = broadcast_to(position, shape).copy();
  return function(positions);
}

}  // namespace strida
