#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/state/state.hpp>

#include <filesystem>

namespace hookline {

/// Loads any safetensors file by name, all or nothing. Of a checkpoint it takes the model, and leaves the entries that
/// start with "hookline/"; members marked per_replica get the first replica's values.
void load_state(const std::filesystem::path& path, state_argument target);

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/load.ipp>
#endif
