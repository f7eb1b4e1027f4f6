#include "autodiff/recorder.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>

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

std::optional<Use> find_inexact_use(const Tape& tape, const Array& array) {
  return is_exact(array.dtype()) ? std::nullopt : find_use(tape, array);
}

bool fills_storage(const Array& array) {
  const Layout& layout = engine::layout(array);
  const Strides dense = strides_like(layout.shape, layout.strides);
  for (std::size_t axis = 0; axis < dense.size(); ++axis) {
    if (layout.shape[axis] > 1 && layout.strides[axis] != dense[axis]) return false;
  }
  return array.size() == tracing::storage_size(array);
}

// Makes a new variable of the array's storage. `before` is how the array saw the last one, if there was one.
std::optional<Use> follow(Tape& tape, const Array& array, const std::optional<Use>& before = std::nullopt) {
  if (before) {
    tape.variables.push_back(Variable(tape.variables[before->variable]));
  } else if (is_exact(array.dtype()) || array.size() == 0) {
    return std::nullopt;
  } else {
    const Layout whole =
        fills_storage(array) ? engine::layout(array) : Layout{.shape = tracing::storage_size(array), .strides = 1};
    tape.variables.push_back({whole, array.dtype(), array.device()});
  }
  tape.current[tracing::storage_serial(array)] = tape.variables.size() - 1;
  return Use{tape.variables.size() - 1, engine::layout(array), array.dtype()};
}

class StepRecording final : public tracing::Recording {
 public:
  struct Part {
    std::shared_ptr<Tape> tape;
    Uses inputs;
  };

  StepRecording(std::string_view name, Array first_input, std::vector<Part> parts)
      : name_(name), first_input_(std::move(first_input)), parts_(std::move(parts)) {}

  bool traces(std::size_t input) const override {
    return std::ranges::any_of(parts_, [&](const Part& part) { return part.inputs[input].has_value(); });
  }

  void finish(std::span<Array> results, std::span<const Array> saved, bool saves_results, tracing::Rule rule) override {
    for (Array& result : results) {
      if (!rule || is_exact(result.dtype()) || (fills_storage(result) && !is_followed(result))) continue;
      const tracing::Pause pause;
      result = engine::copy_like(result);
    }
    const auto recipe = std::make_shared<Recipe>(Recipe{.name = name_, .saved = {}, .rule = std::move(rule)});
    add_entries(results, recipe);

    // Only a second derivative follows a guard.
    const tracing::Pause pause(parts_.size() == 1);
    const auto save = [&](const Array& array) { recipe->saved.push_back({array, engine::copy_like(array)}); };
    std::ranges::for_each(saved, save);
    if (saves_results) std::ranges::for_each(results, save);
  }

 private:
  void add_entries(std::span<const Array> results, const std::shared_ptr<Recipe>& recipe) {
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
  for (const Array& output : outputs) tape_->outputs.push_back(find_inexact_use(*tape_, output));
  tape_->current = {};
  return tape_;
}

std::unique_ptr<tracing::Recording> begin_recording(std::string_view name, std::span<const Operand> inputs) {
  std::vector<StepRecording::Part> parts;
  {
    const std::scoped_lock lock(registry().mutex);
    for (const std::shared_ptr<Tape>& tape : registry().tapes) {
      Uses uses;
      for (const Operand& input : inputs)
        uses.push_back(input.is_array() ? find_use(*tape, input.array()) : std::nullopt);
      if (std::ranges::any_of(uses, &std::optional<Use>::has_value)) parts.push_back({tape, std::move(uses)});
    }
  }
  if (parts.empty()) return nullptr;
  return std::make_unique<StepRecording>(name, inputs[0].is_array() ? inputs[0].array() : Array(), std::move(parts));
}

bool is_followed(const Array& array) {
  const std::scoped_lock lock(registry().mutex);
  return std::ranges::any_of(registry().tapes,
                             [&](const auto& tape) { return find_inexact_use(*tape, array).has_value(); });
}

Stretch::Stretch() {
  const std::scoped_lock lock(registry().mutex);
  for (const auto& tape : registry().tapes) starts_.push_back({tape, tape->entries.size(), tape->variables.size()});
}

bool Stretch::reaches_outside(std::span<const Array> outputs, std::span<const Array> arguments) const {
  const std::scoped_lock lock(registry().mutex);
  for (const auto& [tape, first_entry, first_variable] : starts_) {
    if (!is_recording(tape)) continue;
    std::vector<bool> reached(tape->variables.size());
    const auto mark = [&](const std::optional<Use>& use, bool value) {
      if (use) reached[use->variable] = value;
    };
    for (const Array& output : outputs) mark(find_inexact_use(*tape, output), true);
    for (std::size_t index = tape->entries.size(); index-- > first_entry;) {
      const Entry& entry = tape->entries[index];
      if (std::ranges::none_of(entry.results, [&](const auto& use) { return use && reached[use->variable]; })) continue;
      for (const auto& input : entry.inputs) mark(input, true);
    }
    for (const Array& argument : arguments) mark(find_use(*tape, argument), false);
    if (std::ranges::find(reached, true) - reached.begin() < static_cast<std::ptrdiff_t>(first_variable)) return true;
  }
  return false;
}

void Stretch::forget(std::span<const Array> arguments) const {
  static const auto forgotten = std::make_shared<const Recipe>(
      Recipe{.name = "what a custom_vjp function keeps for later", .saved = {}, .rule = {}});
  std::vector<std::shared_ptr<const Recipe>> dropped;
  const std::scoped_lock lock(registry().mutex);
  std::vector<const Start*> involved;
  for (const Start& start : starts_) {
    const auto is_on_tape = [&](const Array& argument) { return find_use(*start.tape, argument).has_value(); };
    if (is_recording(start.tape) && std::ranges::any_of(arguments, is_on_tape)) involved.push_back(&start);
  }
  if (involved.size() != 1) return;
  for (Entry& entry : std::span(involved[0]->tape->entries).subspan(involved[0]->entry)) {
    if (entry.thread == std::this_thread::get_id()) dropped.push_back(std::exchange(entry.recipe, forgotten));
  }
}

}  // namespace strida::autodiff
