#pragma once

#include <hookline/state/detail/restore_leaves.hpp>
#include <hookline/support/detail/cpu.hpp>
#include <hookline/support/detail/mix_bits.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/support/format.hpp>
#include <hookline/tensor/view.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <istream>
#include <locale>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

namespace hookline::detail {

inline void release_saved(std::span<const std::byte> bytes, const restore_rules& rules) {
  if (rules.release != nullptr) (*rules.release)(bytes);
}

/// Writes saved elements densely, as this type. A large tensor is copied on several threads.
inline void copy_saved(const tensor_view& saved, dtype type, std::byte* target, const restore_rules& rules) {
  const std::size_t chunk = type == saved.type ? 1 << 20 : 1 << 18;
  const auto bytes = saved.bytes();
  in_parallel((bytes.size() + chunk - 1) / chunk, [&](std::size_t i) {
    const auto part = bytes.subspan(i * chunk, std::min(chunk, bytes.size() - (i * chunk)));
    if (type == saved.type) {
      copy_past_cache(part, target + (i * chunk));
    } else {
      rules.converts->convert(part, saved.type, type, target + (i * chunk / size_of(saved.type) * size_of(type)));
    }
    // A release interrupts the other threads, so it is seldom. It stays well behind the chunks that they are at.
    constexpr std::size_t stretch = 4 << 20;
    if (const auto at = i * chunk; at % stretch == 0 && at >= 2 * stretch)
      release_saved(bytes.first(at - stretch).last(stretch), rules);
  });
}

/// Overwrites a tensor that has the saved shape.
inline void assign_saved(const tensor_view& live, const tensor_access& access, const tensor_view& saved,
                         const restore_rules& rules) {
  constexpr std::size_t large = 1 << 20;
  const bool is_plain = live.is_on_host() && live.is_dense();
  if (live.type == saved.type && (!is_plain || saved.size_bytes() < large)) return access.assign(live, saved.bytes());
  if (is_plain) return copy_saved(saved, live.type, static_cast<std::byte*>(const_cast<void*>(live.data)), rules);
  const std::unique_ptr<std::byte[]> converted{new std::byte[live.size_bytes()]};
  copy_saved(saved, live.type, converted.get(), rules);
  access.assign(live, {converted.get(), live.size_bytes()});
}

/// Notes that an entry is converted, or else refuses it because one of its numbers is too large for the type.
[[nodiscard]] inline bool accept_conversion(const tensor_view& saved, dtype type, state_reader& reader) {
  const auto overflow = reader.rules().converts->first_overflow(saved.bytes(), saved.type, type);
  release_saved(saved.bytes(), reader.rules());
  if (overflow) {
    reader.refuse(fmt::format("its {} at {} is too large for {}", name_of(saved.type),
                              to_string(unravel(static_cast<std::int64_t>(*overflow), saved.shape)), name_of(type)));
    return false;
  }
  reader.findings().converted.push_back(fmt::format("{}: {} to {}", reader.path(), name_of(saved.type), name_of(type)));
  return true;
}

HOOKLINE_INLINE void restore_tensor(const tensor_view& live, const tensor_access& access, tensor_resizer resizer,
                                    state_reader& reader) {
  const auto* saved = reader.take(live);
  if (saved == nullptr) return;
  std::optional<tensor_view> converted;
  const auto* converts = reader.rules().converts;
  if (converts != nullptr && converts->allows(saved->type, live.type))
    converted.emplace(live.type, saved->shape, nullptr);
  const auto& wanted = converted ? *converted : *saved;

  const auto differs = [&](const tensor_view& view) { return view.type != wanted.type || view.shape != wanted.shape; };
  const auto can_resize = [&] {
    if (resizer.can_resize != nullptr) return resizer.can_resize(access.object, wanted);
    return live.type == wanted.type && live.rank() == wanted.rank();
  };
  const auto fits = [&](const tensor_view& view) {
    if (differs(view)) {
      reader.refuse(view, *saved);
    } else if (!access.can_assign(view)) {
      reader.refuse("it is read-only, or its tensor_traits lack from_host");
    }
    return !differs(view) && access.can_assign(view);
  };
  const auto assign = [&](const tensor_view& view) {
    assign_saved(view, access, *saved, reader.rules());
    release_saved(saved->bytes(), reader.rules());
  };

  const bool resizes =
      resizer.resize != nullptr && differs(live) && (reader.resizes() || live.size() == 0) && can_resize();
  if (!resizes && !fits(live)) return;
  if (converted && !accept_conversion(*saved, live.type, reader)) return;
  if (reader.is_checking()) return;
  if (!resizes) return assign(live);
  if (const auto resized = resizer.resize(const_cast<void*>(access.object), wanted); fits(resized)) assign(resized);
}

HOOKLINE_INLINE std::optional<std::string_view> take_text(state_reader& reader) {
  const auto* saved = reader.take(view_of_text({}));
  if (saved == nullptr) return std::nullopt;
  if (saved->type == dtype::u8 && saved->rank() == 1) {
    return std::string_view{static_cast<const char*>(saved->data), saved->size()};
  }
  reader.refuse(fmt::format("expected text, found {}", describe(*saved)));
  return std::nullopt;
}

HOOKLINE_INLINE void restore_text(std::string& value, state_reader& reader) {
  if (const auto text = take_text(reader); text && reader.is_committing()) value = *text;
}

HOOKLINE_INLINE bool parse_saved(function_ref<void(std::istream&)> parse, std::string (*translate)(std::string),
                                 state_reader& reader) {
  const auto text = take_text(reader);
  if (!text) return false;
  std::istringstream in{translate(std::string{*text})};
  in.imbue(std::locale::classic());
  try {
    parse(in);
  } catch (const std::exception&) {  // A distribution reserves room for as many weights as the text claims.
    in.setstate(std::ios::failbit);
  }
  if (std::string rest; in && !(in >> rest)) return true;
  reader.refuse("found the text of another engine or distribution, or of another standard library's distribution");
  return false;
}

HOOKLINE_INLINE void restore_raw(void* engine, std::size_t size, state_reader& reader) {
  restore_tensor({dtype::u8, {size}, engine}, {}, {}, reader);
}

HOOKLINE_INLINE bool starts_new_stream(const state_reader& reader) noexcept {
  return reader.rules().new_streams_at > 0 && reader.is_committing() && reader.is_marked(mark::per_replica);
}

HOOKLINE_INLINE std::uint64_t seed_of_new_stream(std::uint64_t drawn, const state_reader& reader) noexcept {
  return mix_bits(mix_bits(drawn) + static_cast<std::uint64_t>(reader.rules().new_streams_at));
}

HOOKLINE_INLINE void restore_random(std::mt19937& value, state_reader& reader) {
  restore_random<std::mt19937>(value, reader);
}

}  // namespace hookline::detail
