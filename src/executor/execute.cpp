// Runs a row, and writes its results to the outputs.
#include "executor/call.hpp"
#include "ops/checks.hpp"
#include "ops/composing.hpp"
#include "strida/indexing.hpp"

namespace strida::executor {
namespace {

std::vector<Array> run(const Call& call) try {
  if (call.body().several_results != nullptr) return call.body().several_results(call);
  std::vector<Array> results;
  results.push_back(call.body().one_result(call));
  return results;
} catch (...) {
  ops::rethrow_as(call.name());
}

void check_fit(const Operation& operation, const Array& result, const Array& output) {
  ops::check_cast(operation.name, result.dtype(), output.dtype(), Casting::SameKind);
  if (result.shape() == output.shape()) return;
  if (operation.family == forms::elementwise.family && ops::broadcasts_to(result.shape(), output.shape())) return;
  fail<ValueError>("{}: a result of shape {} does not fit an output of shape {}", operation.name, result.shape(),
                   output.shape());
}

}  // namespace

std::vector<Array> execute(const Operation& operation, const Arguments& arguments) {
  std::vector<Array> results = run(Call(operation, Table::get().body_of(operation), arguments));
  const std::vector<std::optional<Array>>& outputs = arguments.outputs;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i]) check_fit(operation, results[i], *outputs[i]);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i]) continue;
    copyto(*outputs[i], results[i]);
    results[i] = *outputs[i];
  }
  return results;
}

}  // namespace strida::executor
