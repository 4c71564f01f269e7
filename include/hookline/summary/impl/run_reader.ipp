#pragma once

#include <hookline/summary/detail/run_cursor.hpp>
#include <hookline/summary/run_reader.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <utility>

namespace hookline {

HOOKLINE_INLINE run_reader::run_reader(std::unique_ptr<detail::run_cursor> cursor) noexcept
    : cursor_{std::move(cursor)} {}
HOOKLINE_INLINE run_reader::run_reader(run_reader&& other) noexcept = default;
HOOKLINE_INLINE run_reader& run_reader::operator=(run_reader&& other) noexcept = default;
HOOKLINE_INLINE run_reader::~run_reader() = default;

HOOKLINE_INLINE read_status run_reader::status() const noexcept { return cursor_->status(); }
HOOKLINE_INLINE std::filesystem::path run_reader::file() const { return cursor_->file(); }
HOOKLINE_INLINE std::uint64_t run_reader::offset() const noexcept { return cursor_->offset(); }
HOOKLINE_INLINE std::int64_t run_reader::skipped() const noexcept { return cursor_->skipped(); }
HOOKLINE_INLINE void run_reader::check() const { cursor_->check(); }

HOOKLINE_INLINE detail::run_cursor& run_reader::cursor() noexcept { return *cursor_; }

}  // namespace hookline
