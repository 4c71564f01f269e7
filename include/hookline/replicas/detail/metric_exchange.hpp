#pragma once

#include <hookline/replicas/detail/collectives.hpp>
#include <hookline/session/consensus.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

/// The metrics that this replica has reported, until all replicas share them.
class metric_exchange {
 public:
  [[nodiscard]] bool is_empty() const noexcept { return reports_.empty(); }
  void clear() noexcept { reports_.clear(); }

  void add(reported_metrics metrics) {
    auto& added = reports_.emplace_back();
    for (const auto& one : metrics) added.push_back({std::string{one.name}, one.value, one.weight, one.derive});
  }

  /// Has every replica hear the same reports. The replicas' first reports make one, then their second ones, and so on.
  /// It must follow an all-reduce.
  void share(point_to_point& group, const local_run::listener& hear) {
    auto merged = std::exchange(reports_, {});
    const auto all = gather(group, group.rank() == 0 ? "" : encode(merged));
    for (const auto& text : all) merge(merged, decode(text));
    if (group.rank() == 0) std::for_each(merged.begin(), merged.end(), derive);
    for (const auto& one : decode(broadcast(group, 0, encode(merged)))) {
      std::vector<metric> plain;
      plain.reserve(one.size());
      for (const auto& each : one) plain.push_back({each.name, each.value});
      if (hear) hear(plain);
    }
  }

 private:
  struct kept_metric {
    std::string name;
    double value;
    double weight;
    metric::derivation derive = nullptr;
  };
  using report = std::vector<kept_metric>;

  struct label {
    std::size_t report_index;
    std::size_t name_size;
    double value;
    double weight;
  };

  [[nodiscard]] static std::string encode(const std::vector<report>& reports) {
    std::string text;
    for (std::size_t index = 0; index < reports.size(); ++index) {
      for (const auto& one : reports[index]) {
        const label head{index, one.name.size(), one.value, one.weight};
        text.append(reinterpret_cast<const char*>(&head), sizeof head).append(one.name);
      }
    }
    return text;
  }

  [[nodiscard]] static std::vector<report> decode(std::string_view text) {
    std::vector<report> reports;
    for (label head{}; !text.empty(); text.remove_prefix(sizeof head + head.name_size)) {
      std::memcpy(&head, text.data(), sizeof head);
      reports.resize(head.report_index + 1);
      reports.back().push_back({std::string{text.substr(sizeof head, head.name_size)}, head.value, head.weight});
    }
    return reports;
  }

  static void merge(std::vector<report>& merged, const std::vector<report>& more) {
    merged.resize(std::max(merged.size(), more.size()));
    for (std::size_t index = 0; index < more.size(); ++index) {
      for (const auto& one : more[index]) merge_metric(merged[index], one);
    }
  }

  /// A value of no weight counts for nothing, and equal values keep their bits.
  static void merge_metric(report& merged, const kept_metric& one) {
    const auto mean =
        std::find_if(merged.begin(), merged.end(), [&](const kept_metric& known) { return known.name == one.name; });
    if (mean == merged.end()) return merged.push_back(one);
    if (one.weight == 0) return;
    if (mean->weight == 0) {
      mean->value = one.value;
    } else if (std::bit_cast<std::uint64_t>(mean->value) != std::bit_cast<std::uint64_t>(one.value)) {
      mean->value = ((mean->value * mean->weight) + (one.value * one.weight)) / (mean->weight + one.weight);
    }
    mean->weight += one.weight;
  }

  static void derive(report& merged) {
    std::vector<double> values;
    for (const auto& one : merged) values.push_back(one.value);
    for (std::size_t i = 0; i < merged.size(); ++i) {
      if (merged[i].derive != nullptr) merged[i].value = values[i] = merged[i].derive(values);
    }
  }

  std::vector<report> reports_;
};

}  // namespace hookline::detail
