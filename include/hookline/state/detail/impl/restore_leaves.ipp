#pragma once

#include <hookline/state/detail/restore_leaves.hpp>
#include <hookline/support/detail/cpu.hpp>
#include <hookline/support/detail/mix_bits.hpp>
#include <hookline/support/detail/parallel.hpp>
#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <istream>
#include <locale>
#include <optional>
#include <random>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

namespace hookline::detail {

/// Overwrites a tensor that has the saved dtype and shape. A large one is copied on several threads.
inline void assign_saved(const tensor_view& live, const tensor_access& access, std::span<const std::byte> bytes) {
  constexpr std::size_t chunk = 1 << 20;
  if (bytes.size() < chunk || !live.is_on_host() || !live.is_dense()) return access.assign(live, bytes);
  in_parallel((bytes.size() + chunk - 1) / chunk, [&](std::size_t i) {
    auto* target = static_cast<std::byte*>(const_cast<void*>(live.data)) + (i * chunk);
    copy_past_cache(bytes.subspan(i * chunk, std::min(chunk, bytes.size() - (i * chunk))), target);
  });
}

HOOKLINE_INLINE void restore_tensor(const tensor_view& live, const tensor_access& access, tensor_resizer resizer,
                                    state_reader& reader) {
  const auto* saved = reader.take(live);
  if (saved == nullptr) return;
  const auto differs = [&](const tensor_view& view) { return view.type != saved->type || view.shape != saved->shape; };
  const auto restore_in_place = [&](const tensor_view& view) {
    if (differs(view)) return reader.refuse(view, *saved);
    if (!access.can_assign(view)) return reader.refuse("it is read-only, or its tensor_traits lack from_host");
    if (reader.is_committing()) assign_saved(view, access, saved->bytes());
  };
  const auto can_resize = [&] {
    if (resizer.can_resize != nullptr) return resizer.can_resize(access.object, *saved);
    return live.type == saved->type && live.rank() == saved->rank();
  };
  if (resizer.resize != nullptr && differs(live) && (reader.resizes() || live.size() == 0) && can_resize()) {
    if (reader.is_committing()) restore_in_place(resizer.resize(const_cast<void*>(access.object), *saved));
  } else {
    restore_in_place(live);
  }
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

HOOKLINE_INLINE bool parse_saved(function_ref<void(std::istream&)> parse, state_reader& reader) {
  const auto text = take_text(reader);
  if (!text) return false;
  std::istringstream in{std::string{*text}};
  in.imbue(std::locale::classic());
  try {
    parse(in);
  } catch (const std::exception&) {  // A distribution reserves room for as many weights as the text claims.
    in.setstate(std::ios::failbit);
  }
  if (std::string rest; in && !(in >> rest)) return true;
  reader.refuse("found the text of another engine or distribution");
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
