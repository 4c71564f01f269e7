#pragma once

#include <hookline/support/config.hpp>

#include <compare>
#include <cstdlib>
#include <type_traits>
#include <vector>

namespace hookline::detail {

/// Sorts by the key that a captureless function gives. It uses qsort: each std::sort is much code for every
/// user's build to compile, and these lists are short, or nearly in order already.
template <class Item, class KeyOf>
  requires std::is_trivially_copyable_v<Item> && std::is_empty_v<KeyOf>
void sort_by(std::vector<Item>& items, KeyOf) {
  if (items.empty()) return;
  const auto compare = [](const void* a, const void* b) {
    const auto order = KeyOf{}(*static_cast<const Item*>(a)) <=> KeyOf{}(*static_cast<const Item*>(b));
    return std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0;
  };
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the items may well be pointers.
  std::qsort(static_cast<void*>(items.data()), items.size(), sizeof(Item), compare);
}

}  // namespace hookline::detail
