#pragma once

#include <hookline/summary/detail/encoders/numbers.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/tensor/scan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

inline constexpr std::int64_t max_thresholds = 100'000;

[[nodiscard]] inline encoded_event pr_curve_event(std::string_view tag, const tensor_view& labels,
                                                  const tensor_view& scores, std::int64_t thresholds) {
  if (thresholds < 2 || thresholds > max_thresholds) {
    fail("the PR curve '{}' needs 2 to {} thresholds, and was given {}", tag, max_thresholds, thresholds);
  }
  if (labels.size() != scores.size()) {
    fail("the PR curve '{}' has {} labels for {} scores", tag, labels.size(), scores.size());
  }
  number_blocks truths{"PR curve", tag, labels};
  number_blocks given{"PR curve", tag, scores};
  const auto size = static_cast<std::size_t>(thresholds);
  std::vector<double> counts(2 * size);
  std::size_t non_finite = 0;
  while (truths.next() && given.next()) {
    const auto truth = truths.elements();
    const auto score = given.elements();
    for (std::size_t i = 0; i < score.size(); ++i) {
      if (!is_finite(score[i]) || !is_finite(truth[i])) {
        ++non_finite;
        continue;
      }
      if (score[i] < 0 || score[i] > 1) fail("the PR curve '{}' needs scores from 0 to 1, and found {}", tag, score[i]);
      // The product is a float32, as in TensorFlow, so that a score such as 0.7F reaches its own threshold.
      const auto bin = static_cast<std::int64_t>(static_cast<float>(score[i] * static_cast<double>(thresholds - 1)));
      // A branch here would be a coin toss.
      ++counts[static_cast<std::size_t>(bin) + (size * static_cast<std::size_t>(truth[i] > 0))];
    }
  }
  report_non_finite("PR curve", tag, non_finite, scores.size());

  double* const negatives = counts.data();
  double* const positives = negatives + size;
  for (auto i = size - 1; i-- > 0;) {
    positives[i] += positives[i + 1];
    negatives[i] += negatives[i + 1];
  }
  std::vector<float> rows(6 * size);
  for (std::size_t i = 0; i < size; ++i) {
    const double precision = positives[i] / std::max(positives[i] + negatives[i], 1.0);
    const double recall = positives[i] / std::max(positives[0], 1.0);
    auto place = i;
    for (const double cell :
         {positives[i], negatives[i], negatives[0] - negatives[i], positives[0] - positives[i], precision, recall}) {
      rows[std::exchange(place, place + size)] = static_cast<float>(cell);
    }
  }
  return tensor_event(tag, tensor_proto(tensor_view{rows.data(), {6, size}}),
                      {.plugin_name = "pr_curves", .content = message{}.integer(2, size).take()});
}

}  // namespace hookline::detail
