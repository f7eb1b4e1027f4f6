// Names that the generated source adds start with an underscore, which the caller's parameters cannot.
#include "cuda/custom_arguments.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>

#include "core/fail.hpp"
#include "core/identifiers.hpp"
#include "cuda/parameters.hpp"

namespace strida::cuda {
namespace {

bool is_track(const CustomParameter& parameter, const CustomArgument& argument) {
  return argument.layout != nullptr && !parameter.is_raw;
}

// The prefix keeps a kernel called `exp` or `norm` from meeting the function of that name.
std::string symbol_of(const CustomDefinition& definition) { return "strida_" + definition.name; }

}  // namespace

std::string_view custom_type_name(DType dtype) {
  constexpr std::array<std::string_view, all_dtypes.size()> names = {
      "bool",           "signed char",        "short",   "int",      "long long", "unsigned char", "unsigned short",
      "unsigned int",   "unsigned long long", "float16", "bfloat16", "float",     "double",        "complex<float>",
      "complex<double>"};
  return names[static_cast<std::size_t>(dtype)];
}

bool mentions(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    const bool starts_a_name = at == 0 || !is_in_identifier(text[at - 1]);
    if (starts_a_name && (end == text.size() || !is_in_identifier(text[end]))) return true;
  }
  return false;
}

bool TrackLoops::allows_packs(const Track& track, std::size_t slot, std::int64_t width, const TrackLoops* outer) const {
  const Strides& steps = strides[slot];
  if (extents.size() > 1 && extents.back() % width != 0) return false;
  if (track.use == Track::Use::Counted || (track.use == Track::Use::Read && steps.back() == 0)) return true;
  const auto is_aligned = [&](std::int64_t step) { return step % width == 0; };
  return steps.back() == 1 && reinterpret_cast<std::uintptr_t>(track.data) % (width * itemsize(track.dtype)) == 0 &&
         std::all_of(steps.begin(), steps.end() - 1, is_aligned) &&
         (outer == nullptr || std::ranges::all_of(outer->strides[slot], is_aligned));
}

bool needs_wide_index(const Shape& shape, std::span<const Track> tracks) {
  // Threads look a few steps past the end before they stop.
  constexpr std::int64_t limit = (std::int64_t{1} << 31) - (std::int64_t{1} << 27);
  Shape lengths = shape;
  for (std::int64_t& extent : lengths) extent = std::max<std::int64_t>(extent, 1);
  return element_count(lengths) > limit || std::ranges::any_of(tracks, [&](const Track& track) {
           const Reach extent = reach(lengths, track.strides);
           return extent.highest > limit || extent.lowest < -limit;
         });
}

void CustomCall::add_tracks(bool outputs, FunctionRef<Strides(const Layout&)> strides_of,
                            std::vector<Track>& tracks) const {
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const CustomParameter& parameter = definition_.parameters[i];
    const CustomArgument& argument = arguments_[i];
    if (parameter.is_output != outputs || !is_track(parameter, argument)) continue;
    tracks.push_back({outputs ? Track::Use::Written : Track::Use::Read, parameter.name, argument.dtype, argument.data,
                      strides_of(*argument.layout)});
  }
}

void CustomCall::put_track_type(const Track& track, std::size_t slot, bool is_repeated) {
  const char* const use = track.use == Track::Use::Counted   ? "counted"
                          : track.use == Track::Use::Written ? "written"
                          : is_repeated                      ? "repeated"
                                                             : "read";
  fmt::format_to(std::back_inserter(types), "\n    _strida::Track<_strida::{}, {}, {}>", use,
                 custom_type_name(track.dtype), slot);
}

void CustomCall::put_addresses(std::span<const Track> tracks) {
  for (const Track& track : tracks) words.push_back(reinterpret_cast<std::intptr_t>(track.data));
}

void CustomCall::put_loops(const TrackLoops& loops, bool wide_index) {
  for (const std::int64_t extent : loops.extents) {
    words.resize(words.size() + 3);
    put_divisor(&words[words.size() - 3], extent, wide_index);
  }
  for (std::size_t axis = 0; axis < loops.extents.size(); ++axis) {
    for (const Strides& steps : loops.strides) words.push_back(steps[axis]);
  }
}

void CustomCall::put_indexer(const Shape& shape) {
  words.push_back(element_count(shape));
  words.insert(words.end(), shape.begin(), shape.end());
  if (shape.empty()) words.push_back(1);
}

void CustomCall::put_other_arguments() {
  const auto text = std::back_inserter(types);
  std::string placeholders;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    const CustomParameter& parameter = definition_.parameters[i];
    const CustomArgument& argument = arguments_[i];
    const std::string_view type = custom_type_name(argument.dtype);
    if (!parameter.dtype && placeholders.find(parameter.placeholder) == std::string::npos) {
      placeholders += parameter.placeholder;
      fmt::format_to(text, "using {} = {};\n", parameter.placeholder, type);
    }
    if (argument.layout == nullptr) {
      fmt::format_to(text, "using _Argument{} = _strida::Number<{}>;\n", i, type);
      words.resize(words.size() + 2);
      std::memcpy(&words[words.size() - 2], argument.number.data(), itemsize(argument.dtype));
    } else if (parameter.is_raw) {
      const Layout& layout = *argument.layout;
      fmt::format_to(text, "using _Argument{} = _strida::Raw<{}{}, {}, {}>;\n", i, parameter.is_output ? "" : "const ",
                     type, layout.shape.size(), is_c_contiguous(layout.shape, layout.strides));
      put_indexer(layout.shape);
      for (const std::int64_t stride : layout.strides) words.push_back(stride * itemsize(argument.dtype));
      if (layout.shape.empty()) words.push_back(0);
      words.push_back(reinterpret_cast<std::intptr_t>(argument.data));
    }
  }
}

std::string CustomCall::source(std::string_view header, std::string_view code, std::string_view members,
                               std::string_view body) const {
  const std::string everything = fmt::format("{}\n{}\n{}", types, definition_.preamble, code);
  std::string text = fmt::format("#include <{}>\n", header);
  if (mentions(everything, "float16") || mentions(everything, "bfloat16")) text += "#include <strida/half.cuh>\n";
  if (mentions(everything, "complex")) text += "#include <strida/complex.cuh>\n";
  // NVRTC has no <math.h>.
  if (mentions(everything, "INFINITY")) text += "#define INFINITY __int_as_float(0x7f800000)\n";
  if (mentions(everything, "NAN")) text += "#define NAN __int_as_float(0x7fc00000)\n";

  std::string other_members;
  std::string names;
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (is_track(definition_.parameters[i], arguments_[i])) continue;
    other_members += fmt::format("  _Argument{0} _argument{0};\n", i);
    names +=
        fmt::format("  [[maybe_unused]] const auto& {} = _p._argument{}.get();\n", definition_.parameters[i].name, i);
  }
  return text + fmt::format(R"({}{}
struct _Parameters {{
  _Plan _plan;
{}{}}};
extern "C" __global__ void {}(const __grid_constant__ _Parameters _p) {{
  _strida::wait_for_earlier_kernels();
{}{}}}
)",
                            types, definition_.preamble, members, other_members, symbol_of(definition_), names, body);
}

std::string declaration_of(const Track& track) {
  return fmt::format(track.use == Track::Use::Written ? fmt::runtime("{}& {}") : fmt::runtime("const {} {}"),
                     custom_type_name(track.dtype), track.name);
}

UserSource custom_source(const CustomDefinition& definition, std::string text) {
  // NVIDIA's headers need all of the compiler's declarations.
  const bool minimal = definition.options.empty() && !mentions(definition.preamble, "include");
  return {.operation = definition.name,
          .text = std::move(text),
          .options = {.options = definition.options, .name = definition.name + ".cu"},
          .minimal = minimal};
}

const ModuleFunction& CustomVariants::find(Context& context, const CustomDefinition& definition, const CustomCall& call,
                                           FunctionRef<std::string()> source) {
  const int gpu = context.device().index();
  {
    const std::scoped_lock lock(mutex_);
    const auto& variants = loaded_[gpu];
    if (const auto found = variants.find(call.types); found != variants.end()) return *found->second.function;
  }
  const std::shared_ptr<Module> module = shared_module(context, custom_source(definition, source()));
  const ModuleFunction* const function = module->function(context, symbol_of(definition));
  if (function == nullptr) fail<ValueError>("{}: the preamble or the options hide the kernel", definition.name);
  const std::scoped_lock lock(mutex_);
  return *loaded_[gpu].emplace(call.types, Variant{module, function}).first->second.function;
}

}  // namespace strida::cuda
