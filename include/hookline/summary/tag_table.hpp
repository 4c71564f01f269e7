#pragma once

#include <hookline/summary/record.hpp>
#include <hookline/support/error.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// Keeps each tag to one plugin: with two, one of TensorBoard's loaders fails on the tag and the other drops values.
class tag_table {
 public:
  /// Throws if the tag has been used for another plugin. Allocates only for a new tag.
  void claim(std::string_view tag, std::string_view plugin) {
    const auto& found = slot_of(tag);
    if (std::string_view{found.plugin} != plugin) [[unlikely]]
      claim_new(tag, plugin);
  }

 private:
  struct slot {
    std::string tag;
    std::string plugin;  // Empty in a free slot.
  };

  [[nodiscard]] static std::size_t hash(std::string_view tag) noexcept {
    std::uint64_t mixed = tag.size();
    const auto mix = [&mixed](std::uint64_t word) {
      mixed = (mixed ^ word) * 0x9E3779B97F4A7C15U;
      mixed ^= mixed >> 32U;
    };
    std::uint64_t last = 0;
    if (tag.size() < 8) {
      for (const char byte : tag) last = (last << 8U) | static_cast<unsigned char>(byte);
    } else {
      for (std::size_t i = 0; i + 8 < tag.size(); i += 8) mix(load<std::uint64_t>(tag.data() + i));
      last = load<std::uint64_t>(tag.data() + tag.size() - 8);
    }
    mix(last);
    mix(0);
    return mixed;
  }

  /// The tag's slot, or the free one that it would take.
  [[nodiscard]] slot& slot_of(std::string_view tag) noexcept {
    for (auto i = hash(tag);; ++i) {
      auto& candidate = slots_[i & (slots_.size() - 1)];
      if (std::string_view{candidate.tag} == tag || candidate.plugin.empty()) return candidate;
    }
  }

  [[gnu::noinline]] void claim_new(std::string_view tag, std::string_view plugin) {
    if (const auto& found = slot_of(tag); !found.plugin.empty()) {
      fail("the tag '{}' is in use for {}, so it cannot be used for {} too", tag, found.plugin, plugin);
    }
    if (++size_ * 4 > slots_.size()) {
      for (auto& old : std::exchange(slots_, std::vector<slot>(2 * slots_.size()))) {
        if (auto& target = slot_of(old.tag); !old.plugin.empty()) target = std::move(old);
      }
    }
    slot_of(tag) = {std::string{tag}, std::string{plugin}};
  }

  std::vector<slot> slots_ = std::vector<slot>(16);
  std::size_t size_ = 0;
};

}  // namespace hookline::detail
