// Linked with first_program.cpp. A definition in a header that lacks `inline` would be in both, and fail the link.

// It also compiles the fallbacks for compilers that lack GNU's extensions, which `tests/run --full` runs.
#define HOOKLINE_STANDARD_CPP

#include <hookline/hookline.hpp>

// MSVC's spelling of a signature.
static_assert(
    hookline::detail::bare_name_in(
        "class std::basic_string_view<char,struct std::char_traits<char> > __cdecl "
        "hookline::detail::parse_type_name<const struct `anonymous-namespace'::stop_below<struct a::b<int> >>(void)") ==
    "stop_below");
static_assert(hookline::detail::bare_type_name<hookline::nan_guard<"loss">> == "nan_guard");
