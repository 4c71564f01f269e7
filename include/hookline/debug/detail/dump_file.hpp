#pragma once

// A dump is one safetensors file, step-<step>.safetensors. Later dumps of the same step are step-<step>.2.safetensors
// and so on. Its header lists the tensors in order, and its metadata holds the step, the error and the sources.

#include <hookline/checkpoint/detail/header_writer.hpp>
#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/save.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/debug/detail/step_tensors.hpp>
#include <hookline/support/detail/parse_number.hpp>
#include <hookline/support/os/directory.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace hookline::detail {

namespace metadata_key {
inline constexpr const char* thrown = "hookline.error";
inline constexpr const char* source = "hookline.source.";
inline constexpr const char* may_hold_nan = "hookline.may_hold_nan.";
}  // namespace metadata_key

struct dump_id {
  std::int64_t step = 0;
  std::int64_t copy = 1;

  [[nodiscard]] std::string file_name() const {
    return copy == 1 ? fmt::format("step-{}.safetensors", step) : fmt::format("step-{}.{}.safetensors", step, copy);
  }

  /// Only the spelling that we write counts.
  [[nodiscard]] static std::optional<dump_id> of(std::string_view name) {
    const auto numbers = name.substr(name.find('-') + 1, name.rfind('.') - name.find('-') - 1);
    const auto dot = numbers.find('.');
    const dump_id id{
        parse_number<std::int64_t>(numbers.substr(0, dot)).value_or(0),
        dot == std::string_view::npos ? 1 : parse_number<std::int64_t>(numbers.substr(dot + 1)).value_or(1)};
    return id.file_name() == name ? std::optional{id} : std::nullopt;
  }

  friend auto operator<=>(dump_id, dump_id) = default;
};

/// By step, and then in the order written.
[[nodiscard]] inline std::vector<dump_id> list_dumps(const std::filesystem::path& directory) {
  std::vector<dump_id> dumps;
  for (const auto& name : names_in(directory)) {
    if (const auto id = dump_id::of(name)) dumps.push_back(*id);
  }
  std::sort(dumps.begin(), dumps.end());
  return dumps;
}

/// A step's tensors in the form that the file takes. It borrows the tensors.
class dump_contents {
 public:
  explicit dump_contents(const step_tensors& seen) : step_{seen.step} {
    metadata_[metadata_key::step] = fmt::format("{}", seen.step);
    if (!seen.error.empty()) metadata_[metadata_key::thrown] = seen.error;
    for (const auto& tensor : seen.tensors) {
      entries_.push_back({tensor.name, tensor.value.view()});
      if (!tensor.source.empty()) metadata_[fmt::format("{}{}", metadata_key::source, tensor.name)] = tensor.source;
      if (tensor.may_hold_nan) metadata_[fmt::format("{}{}", metadata_key::may_hold_nan, tensor.name)] = "true";
    }
  }

  [[nodiscard]] std::int64_t file_size() const {
    const packing layout{entries_};
    return static_cast<std::int64_t>(encode_head(entries_, layout, metadata_).size() + layout.size());
  }

  /// Replaces no file, even with several writers in one directory.
  void write_into(const std::filesystem::path& directory) const {
    const auto claimed = claim_name(directory);
    try {
      save_entries(claimed, entries_, metadata_);
    } catch (...) {
      discard_file(claimed);
      throw;
    }
  }

 private:
  [[nodiscard]] std::filesystem::path claim_name(const std::filesystem::path& directory) const {
    for (dump_id id{step_};; ++id.copy) {
      try {
        return file::create_new(directory / id.file_name()).path();
      } catch (const io_error& failure) {
        if (failure.code() != std::errc::file_exists) throw;
      }
    }
  }

  std::int64_t step_;
  std::vector<state_entry> entries_;
  text_map metadata_;
};

/// Reads a dump, or any other safetensors file. The result borrows the tensors from it.
[[nodiscard]] inline step_tensors read_dump(const tensor_file& dump) {
  dump.verify();
  const auto text_under = [&](const std::string& key) {
    const auto found = dump.metadata().find(key);
    return found == dump.metadata().end() ? std::string{} : found->second;
  };
  step_tensors seen{checkpoint_metadata_of(dump.metadata()).step.value_or(0), {}, text_under(metadata_key::thrown)};
  for (const auto& entry : dump.entries()) {
    if (!has_element_type(entry.view.type)) refuse_as_real(entry.view.type);
    seen.tensors.push_back({entry.name, host_tensor::of(entry), text_under(metadata_key::source + entry.name),
                            !text_under(metadata_key::may_hold_nan + entry.name).empty()});
  }
  return seen;
}

}  // namespace hookline::detail
