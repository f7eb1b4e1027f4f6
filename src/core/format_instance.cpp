// Lets Clang 18 or later link against a libfmt 9 that GCC compiled.
//
// `fmt::format_to` in <fmt/core.h> calls a template that it leaves to the library, and the two compilers mangle that
// template's name differently. So it is compiled here too.
#include <fmt/format.h>

#if defined(__clang__) && FMT_VERSION < 100000
template void fmt::detail::vformat_to<char>(fmt::detail::buffer<char>&, fmt::string_view, fmt::format_args,
                                            fmt::detail::locale_ref);
#endif
