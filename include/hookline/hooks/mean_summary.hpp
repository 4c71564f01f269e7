#pragma once

#include <hookline/session/keys.hpp>
#include <hookline/state/state.hpp>
#include <hookline/tensor/host_tensor.hpp>

#include <cstdint>
#include <string>

namespace hookline {

/// Writes `<key>/mean` with each summary: this output's mean over the steps since the summary before. The sum so far is
/// in each checkpoint, so a resumed run writes the same curve.
template <key_name Name>
class mean_summary {
 public:
  using fetches = keys<Name.text>;

  struct total {
    BOOST_HANA_DEFINE_STRUCT(total, (may_hold_nan<double>, sum), (std::int64_t, steps));
  };

  total state{};
  std::string state_name = fmt::format("mean_summary/{}", Name.view());

  [[HOOKLINE_ALWAYS_INLINE]] void after_run(auto& step, const auto& values) {
    state.sum += scalar_value(values[key<Name>{}]);
    ++state.steps;
    if (const auto summary = step.summary()) [[unlikely]] {
      write(summary);
    }
  }

 private:
  [[HOOKLINE_NOINLINE]] void write(auto summary) {
    summary.scalar(fmt::format("{}/mean", Name.view()), state.sum / static_cast<double>(state.steps));
    state = {};
  }
};

}  // namespace hookline
