#pragma once

#include <hookline/support/detail/atomic_file.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/process.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

namespace hookline::detail {

HOOKLINE_INLINE atomic_file::atomic_file(std::filesystem::path target) : target_{std::move(target)} {
  require_usable(target_);
  std::error_code cause;
  const auto found = status_at(target_, cause);
  if (!status_known(found)) fail_io("create", target_, cause);
  replaces_ = exists(found);
  if (replaces_ && !is_regular_file(found)) fail("cannot replace '{}': it is not a regular file", path_text(target_));
  const auto name = path_text(target_.filename()).substr(0, 200);
  for (int attempt = 0; !file_.is_open(); ++attempt) {
    try {
      file_ =
          file::create_new(directory_of(target_) / as_path(fmt::format(".{}.{}-{}.tmp", name, process_id(), attempt)));
    } catch (const io_error& failure) {
      if (failure.code() != std::errc::file_exists) fail_io("create", target_, failure.code());
    }
  }
  if (replaces_) file_.set_permissions(found.permissions());
}

HOOKLINE_INLINE atomic_file::~atomic_file() {
  if (!is_renamed_) discard_file(file_.path());
}

HOOKLINE_INLINE std::optional<std::string_view> atomic_file::target_of_leftover(std::string_view name) {
  constexpr std::string_view suffix = ".tmp";
  if (!name.starts_with('.') || !name.substr(1).ends_with(suffix)) return std::nullopt;
  name = name.substr(1, name.size() - 1 - suffix.size());
  const auto dot = name.rfind('.');
  return dot == std::string_view::npos ? std::nullopt : std::optional{name.substr(0, dot)};
}

HOOKLINE_INLINE void atomic_file::write(std::string_view text) { file_.write(text); }

HOOKLINE_INLINE void atomic_file::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  constexpr std::size_t large = 1 << 20;
  constexpr auto alignment = file::uncached_alignment;
  if (bytes.size() < large) return file_.write_at(offset, bytes);
  is_large_ = true;
  std::size_t done = 0;
  if (tries_uncached_ && offset % alignment == 0 && reinterpret_cast<std::uintptr_t>(bytes.data()) % alignment == 0) {
    const auto whole_pages = bytes.first(bytes.size() / alignment * alignment);
    tries_uncached_ = file_.write_uncached_at(offset, whole_pages);
    if (tries_uncached_) done = whole_pages.size();
  }
  file_.write_at(offset + done, bytes.subspan(done));
  if (done == 0) file_.start_writeback(offset, bytes.size());
}

HOOKLINE_INLINE void atomic_file::finish() {
  if (!file_.is_open()) return;
  file_.sync();
  if (is_large_) file_.drop_from_cache();
  file_.close();
}

HOOKLINE_INLINE void atomic_file::publish() {
  finish();
  if (const auto cause = rename_file(file_.path(), target_)) fail_io("rename a new file to", target_, cause);
  is_renamed_ = true;
  try {
    sync_directory(directory_of(target_));
  } catch (...) {
    if (!replaces_) discard_file(target_);
    throw;
  }
}

}  // namespace hookline::detail
