#include "cuda/launcher.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <string>
#include <type_traits>
#include <unordered_set>

#include "core/fail.hpp"
#include "core/per_thread.hpp"
#include "cuda/backend.hpp"
#include "cuda/compiler.hpp"
#include "cuda/parameters.hpp"
#include "cuda/source.hpp"
#include "strida/settings.hpp"

namespace strida::cuda {
namespace {

static_assert(std::has_unique_object_representations_v<KernelShape>);
static_assert(std::has_unique_object_representations_v<StreamShape>);

// What one launch works with. Each thread reuses its own, so a launch allocates nothing.
struct Workspace {
  Schedule schedule;
  /// The bytes of everything that the kernel's source depends on.
  std::string key;
  std::vector<std::int64_t> parameters;

  static Workspace& prepare(const Program& program, int multiprocessors) {
    auto& workspace = per_thread<Workspace>();
    choose_schedule(program, multiprocessors, workspace.schedule);
    workspace.key.clear();
    workspace.append(&workspace.schedule.shape, 1);
    workspace.append(workspace.schedule.streams.data(), workspace.schedule.streams.size());
    workspace.append(program.instructions.data(), program.instructions.size());
    return workspace;
  }

  template <class Item>
  void append(const Item* items, std::size_t count) {
    key.append(reinterpret_cast<const char*>(items), count * sizeof(Item));
  }
};

std::size_t partial_bytes(const Program& program, const Schedule& schedule) {
  if (!schedule.shape.split || program.form == Form::Map) return 0;
  const auto reductions = std::ranges::count(program.instructions, Opcode::Reduce, &Instruction::opcode);
  const std::int64_t states = schedule.tiles * schedule.splits * schedule.shape.slots * schedule.shape.width();
  return static_cast<std::size_t>(states * reductions) * state_words * sizeof(std::uint32_t);
}

}  // namespace

struct Launcher::State {
  State(Context& owner, LoadedKernels& loaded) : context(owner), kernels(loaded) {}

  // A stream's kernels run one after another and each leaves the tickets at zero, so one set serves them all.
  void* zeroed_tickets() {
    std::call_once(tickets_made, [&] {
      constexpr std::size_t bytes = max_split_tiles * sizeof(std::uint32_t);
      tickets = context.allocate(bytes);
      context.set_to_zero(tickets, bytes);
    });
    return tickets;
  }

  void launch(Function function, const Program& program, Workspace& workspace) {
    const Schedule& schedule = workspace.schedule;
    const std::int64_t blocks = schedule.tiles * schedule.splits;
    if (blocks > std::numeric_limits<std::int32_t>::max()) {
      fail<DeviceError>("cuda: a kernel over shape {} needs more blocks than a GPU can launch", program.shape);
    }
    const std::size_t bytes = partial_bytes(program, schedule);
    void* const counters = bytes > 0 ? zeroed_tickets() : nullptr;
    const auto release = [&](void* data) { context.release(data, bytes); };
    const std::unique_ptr<void, decltype(release)> partials(bytes > 0 ? context.allocate(bytes) : nullptr, release);
    pack_parameters(program, schedule, partials.get(), counters, workspace.parameters);
    context.launch(function,
                   {.blocks = static_cast<std::uint32_t>(blocks),
                    .threads = static_cast<std::uint32_t>(schedule.shape.threads()),
                    .overlaps = schedule.overlaps},
                   workspace.parameters.data());
  }

  Context& context;
  LoadedKernels& kernels;
  std::once_flag tickets_made;
  void* tickets = nullptr;
};

Launcher::Launcher(Context& context, LoadedKernels& kernels) : state_(std::make_unique<State>(context, kernels)) {}

Launcher::~Launcher() = default;

bool Launcher::launch_if_loaded(const Program& program) {
  Workspace& workspace = Workspace::prepare(program, state_->context.properties().multiprocessors);
  const Function function = state_->kernels.find(workspace.key);
  if (function.handle == nullptr) return false;
  state_->launch(function, program, workspace);
  return true;
}

void Launcher::launch(const Program& program) {
  const Properties& device = state_->context.properties();
  Workspace& workspace = Workspace::prepare(program, device.multiprocessors);
  const Function function = state_->kernels.find_or_load(workspace.key, [&] {
    return state_->context.load(compile(kernel_source(program, workspace.schedule), device.architecture), kernel_name);
  });
  state_->launch(function, program, workspace);
}

bool Launcher::fuses_rows(const RowGeometry& rows) const {
  return cuda::fuses_rows(rows, state_->context.properties().multiprocessors);
}

void precompile(const Program& program, const std::string& architecture) {
  // The count only decides which reductions are split. This is an H100's.
  constexpr int multiprocessors = 132;
  static auto& mutex = *new std::mutex;
  static auto& compiled = *new std::unordered_set<std::string>;

  const Workspace& workspace = Workspace::prepare(program, multiprocessors);
  const std::string key = workspace.key + architecture + cache_dir();
  {
    const std::lock_guard lock(mutex);
    if (compiled.contains(key)) return;
  }
  compile(kernel_source(program, workspace.schedule), architecture);
  const std::lock_guard lock(mutex);
  compiled.insert(key);
}

}  // namespace strida::cuda
