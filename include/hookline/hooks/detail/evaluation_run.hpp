#pragma once

#include <hookline/hooks/detail/value_text.hpp>
#include <hookline/hooks/metrics.hpp>
#include <hookline/summary/writer.hpp>
#include <hookline/support/log.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace hookline::detail {

/// The name of an evaluation's run, and of its directory.
[[nodiscard]] std::string eval_run_name(std::string_view name);

template <key_name... Names>
void write_and_log(auto& writer, std::string_view run, const metric_means<Names...>& means, std::int64_t step) {
  const auto always = always_record_summaries();
  (writer.scalar(Names.view(), means[key<Names>{}], step), ...);
  log_info("{} at step {}: {}", run, step, values_text<Names...>(means));
}

}  // namespace hookline::detail

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/hooks/detail/impl/evaluation_run.ipp>
#endif
