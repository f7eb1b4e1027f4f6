#include "engine/tracing.hpp"

#include <vector>

#include "engine/graph.hpp"
#include "engine/view.hpp"

namespace strida::tracing {

using engine::view_of;

int& Pause::depth() noexcept {
  thread_local int count = 0;
  return count;
}

Step::Step(std::string_view name, std::span<const Array> inputs)
    : Step(tracer(), name,
           tracer() != nullptr ? std::vector<Operand>(inputs.begin(), inputs.end()) : std::vector<Operand>()) {}

std::uint64_t storage_serial(const Array& array) noexcept { return view_of(array).storage->serial; }

std::int64_t storage_size(const Array& array) noexcept {
  return static_cast<std::int64_t>(view_of(array).storage->bytes / itemsize(array.dtype()));
}

bool is_only_handle(const Array& array) {
  const engine::View& view = view_of(array);
  const engine::Lock lock;
  return view.storage->handles == 1 && view.refs == 1;
}

bool is_unsettled_copy(const Array& copy, const Array& original) {
  const engine::Lock lock;
  engine::Node* const node = view_of(copy).storage->node;
  return node != nullptr && node->edges()[0].source == view_of(original).storage;
}

}  // namespace strida::tracing
