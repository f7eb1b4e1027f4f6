// Cuts a program's tiles into tasks for the thread pool.
#include "cpu/schedule.hpp"

#include <algorithm>
#include <bit>

#include "core/thread_pool.hpp"
#include "cpu/allocator.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/plan.hpp"
#include "strida/error.hpp"
#include "strida/settings.hpp"

namespace strida::cpu {
namespace {

// Enough that a thread which starts late or runs slowly holds nobody up for long.
constexpr std::int64_t tasks_per_thread = 16;

// Whole pages, so that one thread's prefetcher does not take another's lines.
std::int64_t thread_bytes(const Plan& plan) {
  constexpr std::int64_t page = 4096;
  return ceil_div(Interpreter::memory_bytes(plan), page) * page;
}

void run_alone(const Plan& plan) {
  const Scratch memory(Interpreter::memory_bytes(plan));
  Interpreter(plan, memory.at(0)).run_blocks(0, plan.tiling.blocks);
}

void share_blocks(const Plan& plan, int threads, std::int64_t tasks) {
  const std::int64_t blocks = plan.tiling.blocks;
  const std::int64_t blocks_per_task = ceil_div(blocks, tasks);
  const std::int64_t bytes = thread_bytes(plan);
  const Scratch memory(bytes * threads);
  parallel_for(ceil_div(blocks, blocks_per_task), threads, [&](std::int64_t task, int thread) {
    const std::int64_t first = task * blocks_per_task;
    Interpreter(plan, memory.at(thread * bytes)).run_blocks(first, std::min(blocks, first + blocks_per_task));
  });
}

// For a reduction with too few blocks to go round.
void share_tiles(const Plan& plan, int threads, std::int64_t tasks) {
  const std::int64_t blocks = plan.tiling.blocks;
  const std::int64_t tiles = plan.tiling.tiles_per_block;
  const auto run = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(ceil_div(tiles * blocks, tasks)));
  const std::int64_t parts = ceil_div(tiles, run);
  const std::int64_t bytes = thread_bytes(plan);
  const std::int64_t part_bytes = Interpreter::part_bytes(plan);
  const Scratch memory(bytes * threads);
  const Scratch saved(part_bytes * parts * blocks);
  parallel_for(blocks * parts, threads, [&](std::int64_t task, int thread) {
    const std::int64_t first = task % parts * run;
    Interpreter(plan, memory.at(thread * bytes))
        .run_part(task / parts, first, std::min(tiles, first + run), saved.at(task * part_bytes));
  });
  Interpreter interpreter(plan, memory.at(0));
  for (std::int64_t block = 0; block < blocks; ++block) {
    interpreter.finish_parts(block, saved.at(block * parts * part_bytes), parts);
  }
}

}  // namespace

double estimate_cost(const Program& program) {
  // A load or store is taken to miss the nearest caches.
  constexpr std::int64_t memory_cost = 2;
  std::int64_t per_element = 0;
  for (const Stream& output : program.outputs) per_element += memory_cost * element_bytes(output.dtype);
  for (const Instruction& instruction : program.instructions) {
    if (instruction.opcode == Opcode::Constant) continue;
    const bool computes = instruction.opcode == Opcode::Apply || instruction.opcode == Opcode::Cast;
    per_element += (computes ? kernel_of(program, instruction).cost : memory_cost) * element_bytes(instruction.dtype);
  }
  auto cost = static_cast<double>(per_element);
  for (const std::int64_t extent : program.shape) cost *= static_cast<double>(extent);
  return cost;
}

void run_program(const Program& program, double cost) {
  const Plan plan(program);
  const int threads =
      cost < parallel_cost ? 1 : static_cast<int>(std::min<double>(num_threads(), 2 * cost / parallel_cost));
  if (threads == 1) return run_alone(plan);
  const auto tasks = static_cast<std::int64_t>(std::min<double>(threads * tasks_per_thread, 4 * cost / parallel_cost));
  try {
    if (program.form == Form::Reduce && plan.tiling.tiles_per_block > 1 && plan.tiling.blocks < tasks) {
      share_tiles(plan, threads, tasks);
    } else {
      share_blocks(plan, threads, tasks);
    }
  } catch (const OutOfMemoryError&) {
    // No tile has run, since all scratch is taken first. One thread needs less, and this kernel may free much.
    run_alone(plan);
  }
}

}  // namespace strida::cpu
