#pragma once

#include <hookline/summary/detail/short_text.hpp>
#include <hookline/support/error.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace hookline::detail {

/// A tag and its plugin. For the hparams plugin, also the content of its metadata.
struct tag_use {
  std::string tag;
  std::string plugin;
  std::string content{};
};

/// Keeps each tag to one plugin: with two, one of TensorBoard's loaders fails on the tag and the other drops values.
class tag_table {
 public:
  tag_table() = default;
  tag_table(const tag_table&) = delete;
  tag_table& operator=(const tag_table&) = delete;

  /// Throws if the tag has been used for another plugin. Allocates only for a new tag.
  [[HOOKLINE_ALWAYS_INLINE]] void claim(std::string_view tag, std::string_view plugin) {
    // A training loop gives its tags in the same order at every step, so a guess usually saves the look-up.
    if (auto* guess = last_->successor; equal_short(tag, guess->tag) && equal_short(plugin, guess->plugin)) [[likely]] {
      last_ = guess;
    } else {
      look_up(tag, plugin);
    }
  }

  /// Adds a tag that the run's event files hold already.
  void inherit(const tag_use& earlier) {
    if (!entries_.contains(earlier.tag)) add(earlier.tag, earlier.plugin).is_inherited = true;
  }

  /// The tags that were claimed for the first time since the last call.
  [[nodiscard]] std::vector<tag_use> take_new() noexcept { return std::exchange(new_, {}); }

 private:
  struct entry {
    std::string tag;
    std::string plugin;
    entry* successor = this;
    bool is_inherited = false;
  };

  entry& add(std::string_view tag, std::string_view plugin) {
    auto added = std::make_unique<entry>();
    added->tag = tag;
    added->plugin = plugin;
    const std::string_view key = added->tag;
    return *entries_.emplace(key, std::move(added)).first->second;
  }

  [[HOOKLINE_NOINLINE]] void look_up(std::string_view tag, std::string_view plugin) {
    const auto found = entries_.find(tag);
    if (found == entries_.end()) new_.push_back({std::string{tag}, std::string{plugin}});
    auto& known = found != entries_.end() ? *found->second : add(tag, plugin);
    if (known.plugin != plugin && known.is_inherited) {
      fail(
          "an earlier launch used the tag '{}' for {}, so TensorBoard would not show {} under it; use another tag or "
          "another directory",
          tag, known.plugin, plugin);
    }
    if (known.plugin != plugin) {
      fail("the tag '{}' is in use for {}, so it cannot be used for {} too", tag, known.plugin, plugin);
    }
    last_->successor = &known;
    last_ = &known;
  }

  entry none_;
  entry* last_ = &none_;
  std::unordered_map<std::string_view, std::unique_ptr<entry>> entries_;
  std::vector<tag_use> new_;
};

}  // namespace hookline::detail
