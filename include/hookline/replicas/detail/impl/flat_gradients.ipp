#pragma once

#include <hookline/replicas/detail/arithmetic.hpp>
#include <hookline/replicas/detail/flat_gradients.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/error.hpp>
#include <hookline/tensor/detail/narrowing.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace hookline::detail {

struct flat_gradients::host_copy {
  state_entry original;
  byte_buffer bytes;
  byte_buffer widened;
};

/// Gradients whose state_traits gave temporaries, which may be copies.
struct flat_gradients::written_by_value {
  state_ref original;
  std::vector<state_entry> entries;
};

HOOKLINE_INLINE flat_gradients::flat_gradients() noexcept = default;
HOOKLINE_INLINE flat_gradients::flat_gradients(flat_gradients&& other) noexcept = default;
HOOKLINE_INLINE flat_gradients& flat_gradients::operator=(flat_gradients&& other) noexcept = default;
HOOKLINE_INLINE flat_gradients::~flat_gradients() = default;

HOOKLINE_INLINE void flat_gradients::write_back() const {
  for (std::size_t i = 0; i < copy_count_; ++i) write_back(copies_[i]);
  for (const auto& [original, entries] : by_value_) {
    restore_entries(snapshot::of(entries).entries(), original, {}, "the mean gradient");
  }
}

HOOKLINE_INLINE void flat_gradients::clear() noexcept {
  floats.clear();
  doubles.clear();
  by_value_.clear();
  copy_count_ = 0;
  layout_ = {};
}

HOOKLINE_INLINE void flat_gradients::add_array(float* first, std::size_t count) {
  layout_.add((count * 16) + sizeof(float));
  floats.add(first, count);
}

HOOKLINE_INLINE void flat_gradients::add_array(double* first, std::size_t count) {
  layout_.add((count * 16) + sizeof(double));
  doubles.add(first, count);
}

HOOKLINE_INLINE void flat_gradients::add_by_name(state_ref source) {
  {
    state_writer writer{entries_};
    const state_writer::scope as_gradients{writer, mark::averaged};
    writer.write(source);
  }
  bool has_temporaries = false;
  for (const auto& entry : entries_) {
    for (const char letter : entry.name) layout_.add(letter);
    has_temporaries |= entry.owner != nullptr;
    add_tensor(entry.view, entry.access);
  }
  if (has_temporaries) by_value_.push_back({source, entries_});
}

HOOKLINE_INLINE void flat_gradients::add_tensor(const tensor_view& view, const tensor_access& access) {
  layout_.add(static_cast<int>(view.type)).add(view.rank());
  for (const auto length : view.shape) layout_.add(length);
  if (view.size() == 0) return;
  if (view.type < dtype::f16) fail("a gradient is {}, and only floats of 16 bits or more are averaged", describe(view));
  if (!access.can_assign(view)) fail("a {} gradient is read-only, so it cannot take the mean", describe(view));

  const bool is_half = size_of(view.type) == 2;
  const bool by_columns = !view.is_dense() && view.rank() == 2 && view.strides == extents{1, view.shape[0]};
  auto* data = const_cast<void*>(view.data);
  if (is_half || !view.is_on_host() || !(by_columns || view.is_dense())) {
    data = copy_out(view, access);
  } else if (by_columns) {
    layout_.add(-1);
  }
  if (view.type == dtype::f64) return doubles.add(static_cast<double*>(data), view.size());
  floats.add(static_cast<float*>(data), view.size() * (view.type == dtype::c64 ? 2 : 1));
}

HOOKLINE_INLINE void* flat_gradients::copy_out(const tensor_view& view, const tensor_access& access) {
  auto& copy = copy_count_ < copies_.size() ? copies_[copy_count_] : copies_.emplace_back();
  ++copy_count_;
  copy.original = {.name = "a gradient", .view = view, .access = access};
  copy.bytes.reserve(view.size_bytes());
  copy.original.copy_to({copy.bytes.data(), view.size_bytes()});
  if (size_of(view.type) != 2) return copy.bytes.data();

  copy.widened.reserve(view.size() * sizeof(float));
  auto* wide = reinterpret_cast<float*>(copy.widened.data());
  for (const auto bits : numbers_at<std::uint16_t>(copy.bytes.data(), view.size())) {
    *wide++ = view.type == dtype::f16 ? static_cast<float>(float16{bits}) : static_cast<float>(bfloat16{bits});
  }
  return copy.widened.data();
}

HOOKLINE_INLINE void flat_gradients::write_back(const host_copy& copy) {
  const auto& view = copy.original.view;
  if (size_of(view.type) == 2) {
    const auto* wide = reinterpret_cast<const float*>(copy.widened.data());
    for (auto& bits : numbers_at<std::uint16_t>(copy.bytes.data(), view.size())) {
      bits = view.type == dtype::f16 ? narrowed<10>(*wide++) : narrowed<7>(*wide++);
    }
  }
  copy.original.assign_from({copy.bytes.data(), view.size_bytes()});
}

}  // namespace hookline::detail
