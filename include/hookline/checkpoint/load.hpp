#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/state/state.hpp>

#include <filesystem>

namespace hookline {

/// Loads a safetensors file, the index of a model in shards, or a directory's newest checkpoint or model. It goes by
/// name, and is all or nothing. Another tool's floats are widened to the state's type where that loses nothing. Of a
/// checkpoint it takes the model, and leaves the entries that start with "hookline/"; members marked per_replica get
/// the first replica's values.
void load_state(const std::filesystem::path& path, state_argument target);

namespace detail {

/// As `load_state`. With `resize`, every container takes the saved size.
void load_into(const std::filesystem::path& path, state_ref target, bool resize);

}  // namespace detail

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/load.ipp>
#endif
