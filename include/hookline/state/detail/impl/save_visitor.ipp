#pragma once

#include <hookline/state/detail/save_visitor.hpp>

#include <cstddef>
#include <locale>
#include <ostream>
#include <random>
#include <sstream>
#include <string>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE void save_printed(function_ref<void(std::ostream&)> print, std::string (*translate)(std::string),
                                  state_writer& writer) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  print(text);
  const state_writer::scope inside{writer, mark::random};
  writer.add_text(translate(std::move(text).str()));
}

HOOKLINE_INLINE void save_raw(const void* engine, std::size_t size, state_writer& writer) {
  writer.add({dtype::u8, {size}, engine}).placement = placement::own_copy;
}

HOOKLINE_INLINE void save_random(const std::mt19937& value, state_writer& writer) {
  save_random<std::mt19937>(value, writer);
}

HOOKLINE_INLINE void save_visitor::on_text(const std::string& value) { writer.add(view_of_text(value)); }

}  // namespace hookline::detail
