#pragma once

#include <hookline/debug/debug_tensor.hpp>
#include <hookline/support/log.hpp>

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <string>

namespace hookline {

namespace detail {

class dump_navigator;

}  // namespace detail

/// The debugger's prompt on what a dumping_debugger wrote. `run` moves from dump to dump, and `run -u` also goes back.
class dump_browser {
 public:
  /// Prompts on standard input and output.
  dump_browser();

  /// Prompts on these streams, which must outlive it.
  dump_browser(std::istream& in, std::ostream& out);

  dump_browser(dump_browser&& other) noexcept;
  dump_browser& operator=(dump_browser&& other) noexcept;
  ~dump_browser();

  /// Adds a filter for `run -f` and `list_tensors -f`, or replaces the one of that name. `has_inf_or_nan` is built in.
  void add_tensor_filter(std::string name, tensor_filter passes);

  /// Opens a directory of dumps at its first, or any one safetensors file, and answers commands until `exit`.
  void browse(const std::filesystem::path& path);

 private:
  std::unique_ptr<detail::dump_navigator> impl_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/debug/impl/dump_browser.ipp>
#endif
