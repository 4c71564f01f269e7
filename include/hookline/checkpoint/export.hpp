#pragma once

#include <hookline/support/config.hpp>

#include <filesystem>
#include <string_view>

namespace hookline {

/// Writes the model in a checkpoint, or in a directory's newest one, as one file that needs no other. That includes its
/// frozen entries, and none of the session's own. Given a member's path, it takes only that member, and names the
/// entries as the member itself would. It throws if that leaves nothing.
void export_weights(const std::filesystem::path& source, const std::filesystem::path& target,
                    std::string_view member = {});

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/export.ipp>
#endif
