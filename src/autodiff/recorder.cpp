#include "autodiff/recorder.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>

#include "core/fail.hpp"
#include "engine/engine.hpp"

namespace strida::autodiff {
namespace {

// The mutex guards the list and the tapes on it. The engine may wait for an interpreter's lock, so nothing calls it,
// or drops an array, while the mutex is held.
struct Registry {
  std::mutex mutex;
  std::vector<std::shared_ptr<Tape>> tapes;
};

Registry& registry() {
  static Registry& instance = *[] {
    const auto unlock = [] { registry().mutex.unlock(); };
    pthread_atfork([] { registry().mutex.lock(); }, unlock, unlock);
    return new Registry;
  }();
  return instance;
}

bool is_recording(const std::shared_ptr<Tape>& tape) {
  return std::ranges::find(registry().tapes, tape) != registry().tapes.end();
}

std::optional<Use> find_use(const Tape& tape, const Array& array) {
  const auto found = tape.current.find(tracing::storage_serial(array));
  if (found == tape.current.end() || array.size() == 0) return std::nullopt;
  return Use{found->second, engine::layout(array), array.dtype()};
}

bool follows(const Tape& tape, const Array& array) {
  return !is_exact(array.dtype()) && array.size() > 0 && tape.current.contains(tracing::storage_serial(array));
}

// The array's layout if it is gapless and positive over the whole storage. An axis of length one may have any stride.
std::optional<Layout> whole_layout(const Array& array) {
  if (array.size() != tracing::storage_size(array)) return std::nullopt;
  const Layout& layout = engine::layout(array);
  Layout dense{
      .shape = layout.shape,
      .strides = array.is_c_contiguous() ? c_strides(layout.shape) : strides_like(layout.shape, layout.strides)};
  return same_elements(layout, dense) ? std::optional(std::move(dense)) : std::nullopt;
}

// Makes a new variable of the array's storage. `before` is how the array saw the last one, if there was one.
std::optional<Use> follow(Tape& tape, const Array& array, const std::optional<Use>& before = std::nullopt) {
  if (before) {
    tape.variables.push_back(tape.variables[before->variable]);
  } else if (is_exact(array.dtype()) || array.size() == 0) {
    return std::nullopt;
  } else {
    std::optional<Layout> layout = whole_layout(array);
    if (!layout) layout = {.shape = tracing::storage_size(array), .strides = 1};
    tape.variables.push_back({std::move(*layout), array.dtype(), array.device()});
  }
  tape.current[tracing::storage_serial(array)] = tape.variables.size() - 1;
  return Use{tape.variables.size() - 1, engine::layout(array), array.dtype()};
}

Saved save(const Array& array) {
  if (array.size() == 0) return {.original = {}, .guard = array};
  Array guard = engine::copy_like(array);
  return {.original = tracing::keep_pending(guard) ? array : Array(), .guard = std::move(guard)};
}

class StepRecording final : public tracing::Recording {
 public:
  struct Part {
    std::shared_ptr<Tape> tape;
    Uses inputs;
  };

  StepRecording(std::string_view name, Array first_input, std::vector<Part> parts, bool is_only_tape)
      : name_(name), first_input_(std::move(first_input)), parts_(std::move(parts)), is_only_tape_(is_only_tape) {}

  bool traces(std::size_t input) const override {
    return std::ranges::any_of(parts_, [&](const Part& part) { return part.inputs[input].has_value(); });
  }

  void check_write() const override {
    if (engine::shared_address(first_input_) == 0) return;
    fail<TypeError>(
        "grad: cannot differentiate {} into memory that another library shares; write to a copy of that, or use "
        "stop_gradient on the values",
        name_);
  }

  void finish(std::span<Array> results, std::span<const Array> saved, bool saves_results, tracing::Rule rule) override {
    if (results.empty()) check_write();
    for (Array& result : results) {
      if (!rule || is_exact(result.dtype()) || is_new(result)) continue;
      const tracing::Pause pause;
      result = engine::copy_like(result);
    }
    const auto recipe = std::make_shared<Recipe>(Recipe{.name = name_, .saved = {}, .rule = std::move(rule)});
    add_entries(results, recipe);

    // Only a second derivative follows a guard. Its tape may follow what is saved, and yet none of the inputs.
    const tracing::Pause pause(is_only_tape_);
    recipe->saved.reserve(saved.size() + (saves_results ? results.size() : 0));
    for (const Array& array : saved) recipe->saved.push_back(save(array));
    for (const Array& result : results.first(saves_results ? results.size() : 0)) recipe->saved.push_back(save(result));
  }

 private:
  bool is_new(const Array& result) const {
    if (!whole_layout(result)) return false;
    const std::scoped_lock lock(registry().mutex);
    return std::ranges::none_of(
        parts_, [&](const Part& part) { return is_recording(part.tape) && follows(*part.tape, result); });
  }

  void add_entries(std::span<const Array> results, const std::shared_ptr<Recipe>& recipe) const {
    const std::scoped_lock lock(registry().mutex);
    for (const Part& part : parts_) {
      if (!is_recording(part.tape)) continue;
      Entry entry{.inputs = part.inputs, .results = {}, .writes = results.empty(), .recipe = recipe};
      for (const Array& result : results) entry.results.push_back(follow(*part.tape, result));
      if (entry.writes) entry.results.push_back(follow(*part.tape, first_input_, part.inputs[0]));
      part.tape->entries.push_back(std::move(entry));
    }
  }

  std::string_view name_;
  Array first_input_;
  std::vector<Part> parts_;
  bool is_only_tape_;
};

}  // namespace

Recorder::Recorder(std::span<const Array> arguments) : tape_(std::make_shared<Tape>()) {
  for (const Array& argument : arguments) tape_->arguments.push_back(follow(*tape_, argument));
  const std::scoped_lock lock(registry().mutex);
  registry().tapes.push_back(tape_);
  tracing::installed_tracer = &engine_tracer();
}

void Recorder::stop() noexcept {
  const std::scoped_lock lock(registry().mutex);
  std::erase(registry().tapes, tape_);
  if (registry().tapes.empty()) tracing::installed_tracer = nullptr;
}

std::shared_ptr<Tape> Recorder::finish(std::span<const Array> outputs) {
  stop();
  const std::scoped_lock lock(registry().mutex);
  for (const Array& output : outputs) {
    tape_->outputs.push_back(is_exact(output.dtype()) ? std::nullopt : find_use(*tape_, output));
  }
  tape_->current = {};
  return tape_;
}

std::unique_ptr<tracing::Recording> begin_recording(std::string_view name, std::span<const Operand> inputs,
                                                    const std::shared_ptr<Tape>& only) {
  std::vector<StepRecording::Part> parts;
  bool is_only_tape = false;
  {
    const std::scoped_lock lock(registry().mutex);
    is_only_tape = registry().tapes.size() == 1;
    for (const std::shared_ptr<Tape>& tape : registry().tapes) {
      if (only != nullptr && tape != only) continue;
      Uses uses;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        std::optional<Use> use = inputs[i].is_array() ? find_use(*tape, inputs[i].array()) : std::nullopt;
        if (!use) continue;
        uses.resize(inputs.size());
        uses[i] = std::move(use);
      }
      if (!uses.empty()) parts.push_back({tape, std::move(uses)});
    }
  }
  if (parts.empty()) return nullptr;
  return std::make_unique<StepRecording>(name, inputs[0].is_array() ? inputs[0].array() : Array(), std::move(parts),
                                         is_only_tape);
}

bool is_followed(const Array& array, const std::shared_ptr<Tape>& outermost) {
  const std::scoped_lock lock(registry().mutex);
  const auto& tapes = registry().tapes;
  return std::any_of(outermost != nullptr ? std::ranges::find(tapes, outermost) : tapes.begin(), tapes.end(),
                     [&](const auto& tape) { return follows(*tape, array); });
}

std::shared_ptr<Tape> innermost_tape(std::span<const Array> arrays) {
  const std::scoped_lock lock(registry().mutex);
  const auto& tapes = registry().tapes;
  const auto found = std::find_if(tapes.rbegin(), tapes.rend(), [&](const auto& tape) {
    return std::ranges::any_of(arrays, [&](const Array& array) { return follows(*tape, array); });
  });
  return found != tapes.rend() ? *found : nullptr;
}

void stop_following(Tape& tape, std::span<const Array> arrays) {
  const std::scoped_lock lock(registry().mutex);
  for (const Array& array : arrays) tape.current.erase(tracing::storage_serial(array));
}

}  // namespace strida::autodiff
