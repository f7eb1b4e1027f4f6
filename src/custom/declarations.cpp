// This is no C++ parser: it knows the plain spellings, and gives up on the rest.
#include "custom/declarations.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/identifiers.hpp"

namespace strida::custom {
namespace {

using Tokens = std::vector<std::string_view>;

/// Words and single marks, without comments.
Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  const auto length_through = [&](std::string_view end) {
    return std::min(text.find(end, 2), text.size()) + end.size();
  };
  while (!text.empty()) {
    const bool is_comment = text.starts_with("//") || text.starts_with("/*");
    const std::size_t word = std::ranges::find_if_not(text, is_in_identifier) - text.begin();
    const std::size_t length =
        is_comment ? length_through(text[1] == '/' ? "\n" : "*/") : std::max<std::size_t>(word, 1);
    if (!is_comment && std::isspace(static_cast<unsigned char>(text[0])) == 0) tokens.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length, text.size()));
  }
  return tokens;
}

std::string joined(std::span<const std::string_view> tokens) {
  std::string text;
  for (const std::string_view token : tokens) text.append(text.empty() || token == "*" ? "" : " ").append(token);
  return text;
}

std::optional<DType> number_type(std::span<const std::string_view> words) {
  constexpr std::array<std::pair<std::string_view, DType>, 22> types = {{
      {"bool", bool_},      {"signed char", int8},      {"unsigned char", uint8},
      {"short", int16},     {"unsigned short", uint16}, {"int", int32},
      {"unsigned", uint32}, {"unsigned int", uint32},   {"long", int64},
      {"long long", int64}, {"unsigned long", uint64},  {"unsigned long long", uint64},
      {"long int", int64},  {"long long int", int64},   {"unsigned long long int", uint64},
      {"size_t", uint64},   {"ptrdiff_t", int64},       {"float", float32},
      {"double", float64},  {"__half", float16},        {"__nv_bfloat16", bfloat16},
      {"short int", int16},
  }};
  const auto* const found = std::ranges::find(types, joined(words), &std::pair<std::string_view, DType>::first);
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

Declaration declaration_of(const Tokens& tokens, const Tokens& macros) {
  Declaration declared{.text = joined(tokens)};
  const auto is_plain = [&](std::string_view token) {
    return token == "*" || (is_in_identifier(token[0]) && std::ranges::count(macros, token) == 0);
  };
  const auto star = std::ranges::find(tokens, "*");
  // After the last `>`, a `const` or a `*` cannot belong to a template's argument.
  const auto outer = std::ranges::find(tokens.rbegin(), tokens.rend(), ">").base();
  if (std::ranges::count(tokens, "*") > 1 || star < outer || std::ranges::count(tokens, "[") > 0) return declared;
  declared.is_pointer = star != tokens.end();
  declared.is_const = declared.is_pointer && (tokens[0] == "const" || std::find(outer, star, "const") != star);
  if (!std::ranges::all_of(tokens, is_plain)) return declared;

  Tokens words(tokens.begin(), star);
  std::erase_if(words, [](std::string_view word) { return word == "const" || word == "volatile"; });
  declared.dtype = number_type(words);
  const bool ends_in_name = !declared.is_pointer && words.size() > 1;
  if (!declared.dtype && ends_in_name) declared.dtype = number_type(std::span(words).first(words.size() - 1));
  return declared;
}

/// The list that starts at `at`, after its opening parenthesis.
std::optional<std::vector<Tokens>> parameter_list(const Tokens& tokens, std::size_t at) {
  if (at < tokens.size() && tokens[at] == ")") return std::vector<Tokens>();
  std::vector<Tokens> parameters(1);
  for (int depth = 0; at < tokens.size() && tokens[at] != ")"; ++at) {
    if (tokens[at] == "(" || tokens[at] == "#" || tokens[at] == "." || tokens[at] == "=") return std::nullopt;
    depth += tokens[at] == "<" ? 1 : tokens[at] == ">" ? -1 : 0;
    if (tokens[at] == "," && depth == 0) {
      parameters.emplace_back();
    } else {
      parameters.back().push_back(tokens[at]);
    }
  }
  return std::ranges::any_of(parameters, &Tokens::empty) ? std::nullopt : std::optional(parameters);
}

}  // namespace

std::optional<std::vector<Declaration>> declared_parameters(std::string_view source, std::string_view name,
                                                            std::span<const std::string> options) {
  const Tokens qualified = tokens_of(name.substr(0, name.find('<')));
  if (qualified.empty()) return std::nullopt;
  const Tokens tokens = tokens_of(source);
  Tokens macros;
  for (const std::string& option : options) {
    const Tokens words = tokens_of(std::string_view(option).substr(option.starts_with("-D") ? 2 : 0));
    macros.insert(macros.end(), words.begin(), words.end());
  }
  std::optional<std::vector<Tokens>> found;
  bool is_in_heading = false;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at] == "define") macros.push_back(tokens[at + 1]);
    if (tokens[at] == "__global__" || tokens[at] == "{" || tokens[at] == ";")
      is_in_heading = tokens[at] == "__global__";
    if (!is_in_heading || tokens[at] != qualified.back() || tokens[at + 1] != "(") continue;
    auto list = parameter_list(tokens, at + 2);
    if (!list || (found && found != list)) return std::nullopt;
    found = std::move(list);
  }
  if (!found) return std::nullopt;
  std::vector<Declaration> parameters;
  for (const Tokens& parameter : *found) {
    // A macro that is a whole parameter may stand for several.
    if (parameter.size() == 1 && !number_type(parameter)) return std::nullopt;
    parameters.push_back(declaration_of(parameter, macros));
  }
  return parameters;
}

}  // namespace strida::custom
