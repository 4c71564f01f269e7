#pragma once

#include <hookline/checkpoint/format.hpp>
#include <hookline/state/state.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace hookline {

/// Replaces the start of a name, in whole steps: "encoder" covers "encoder.w" and not "encoder2.w". An empty `from`
/// adds a prefix to every name, and an empty `to` drops one.
struct renaming {
  std::string from;
  std::string to;
};

/// Which of a file's entries `warm_start` takes, and under what names.
struct warm_start_options {
  /// Paths in the file to take. With none given, all are.
  std::vector<std::string> only{};
  /// Paths in the file to leave out.
  std::vector<std::string> skip{};
  /// From the file's names to the state's. The first that applies is used.
  std::vector<renaming> rename{};
  /// Pass over an entry that does not fit, even once converted, where the default is an error.
  bool skip_mismatched = false;
};

/// What `warm_start` did with each entry.
struct warm_start_report {
  std::vector<std::string> loaded{};      ///< By their names in the state.
  std::vector<std::string> missing{};     ///< In the state, and given nothing.
  std::vector<std::string> unused{};      ///< In the file, and left out or not in the state.
  std::vector<std::string> mismatched{};  ///< A sentence for each that was passed over.
  std::vector<std::string> converted{};   ///< Those that were loaded as another type, such as "w: BF16 to F32".
};

/// Loads what a source has in common with the state, converting between floating-point types, and logs and returns what
/// it did. The source is any that `load_state` takes. It is an error if they have nothing in common, and after any
/// error the state is unchanged.
warm_start_report warm_start(const std::filesystem::path& source, state_argument target,
                             const warm_start_options& options = {});

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/checkpoint/impl/warm_start.ipp>
#endif
