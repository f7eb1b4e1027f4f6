#include "engine/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <ostream>

#include "engine/graph.hpp"
#include "strida/settings.hpp"

namespace strida {
namespace engine {
namespace {

// Streams that overlap, as a stencil's do, read their shared bytes from memory once.
std::int64_t distinct_bytes(const Program& program, const std::vector<Stream>& streams) {
  std::multimap<std::intptr_t, std::pair<std::intptr_t, std::int64_t>> spans;
  for (const Stream& stream : streams) {
    if (stream.data == nullptr) continue;
    const auto size = static_cast<std::int64_t>(itemsize(stream.dtype));
    const auto first = reinterpret_cast<std::intptr_t>(stream.data);
    const Reach extent = reach(program.shape, stream.strides);
    spans.emplace(first + extent.lowest * size,
                  std::pair(first + (extent.highest + 1) * size, distinct_count(program.shape, stream.strides) * size));
  }
  std::int64_t total = 0;
  for (auto span = spans.begin(); span != spans.end();) {
    const std::intptr_t begin = span->first;
    std::intptr_t end = span->second.first;
    std::int64_t touched = 0;
    for (; span != spans.end() && span->first < end; ++span) {
      end = std::max(end, span->second.first);
      touched += span->second.second;
    }
    total += std::min(touched, end - begin);
  }
  return total;
}

std::string joined(const std::vector<std::string>& operations) {
  return operations.empty() ? "copy" : fmt::format("{}", fmt::join(operations, " "));
}

bool count_kernel() {
  ++graph().counts.kernels_launched;
  return log_enabled() && !graph().rehearsing;
}

}  // namespace

KernelInfo describe(const Program& program, Device device) {
  KernelInfo kernel;
  kernel.kind = program.form == Form::Map ? "map" : program.form == Form::Reduce ? "reduce" : "row";
  kernel.device = device;
  kernel.shape = program.shape;
  for (const Instruction& instruction : program.instructions) {
    if (instruction.opcode == Opcode::Load) ++kernel.inputs;
    if (instruction.opcode == Opcode::Index) kernel.operations.emplace_back("arange");
    if (instruction.opcode == Opcode::Cast) kernel.operations.emplace_back("astype");
    if (instruction.opcode == Opcode::Apply) kernel.operations.emplace_back(info(instruction.primitive).name);
    if (instruction.opcode == Opcode::Reduce) kernel.operations.emplace_back(name(instruction.reduction));
  }
  kernel.outputs = static_cast<int>(program.outputs.size());
  kernel.bytes_read = distinct_bytes(program, program.inputs);
  kernel.bytes_written = distinct_bytes(program, program.outputs);
  return kernel;
}

std::string profiler_name(const Program& program) { return joined(describe(program, {}).operations); }

void record_kernel(const Program& program, Device device) {
  if (count_kernel()) std::fputs(fmt::format("strida: {}\n", to_string(describe(program, device))).c_str(), stderr);
}

void record_kernel(std::string_view name, std::int64_t elements, Device device) {
  if (count_kernel()) {
    std::fputs(fmt::format("strida: {} on {}, {} elements\n", name, to_string(device), elements).c_str(), stderr);
  }
}

}  // namespace engine

std::string to_string(const KernelInfo& kernel) {
  const std::string work = engine::joined(kernel.operations);
  return fmt::format("{} on {} over {}: {} in, {} out, reads {} bytes, writes {} bytes: {}", kernel.kind,
                     to_string(kernel.device), to_string(kernel.shape), kernel.inputs, kernel.outputs,
                     kernel.bytes_read, kernel.bytes_written, work);
}

std::ostream& operator<<(std::ostream& stream, const KernelInfo& kernel) { return stream << to_string(kernel); }

}  // namespace strida
