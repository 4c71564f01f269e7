#pragma once

#include <hookline/support/config.hpp>
#include <hookline/support/detail/function_ref.hpp>
#include <hookline/support/detail/mix_bits.hpp>

#include <cstdint>
#include <limits>
#include <utility>

namespace hookline {

/// The random engine of one batch, for the standard's distributions. It is SplitMix64, which costs nothing to seed.
class batch_engine {
 public:
  using result_type = std::uint64_t;

  constexpr explicit batch_engine(std::uint64_t seed) noexcept : state_{seed} {}

  /// The next 64 random bits.
  constexpr result_type operator()() noexcept {
    return detail::mix_bits(std::exchange(state_, state_ + detail::mix_increment));
  }

  /// Another engine for each key, whose numbers have nothing to do with this one's.
  [[nodiscard]] constexpr batch_engine split(std::uint64_t key) const noexcept {
    return batch_engine{batch_engine{batch_engine{state_}() + key}()};
  }

  [[nodiscard]] static constexpr result_type min() noexcept { return 0; }
  [[nodiscard]] static constexpr result_type max() noexcept { return std::numeric_limits<result_type>::max(); }

 private:
  std::uint64_t state_;
};

namespace detail {

/// A tensor library's default generator, which all threads share. Its adapter fills this in, so that code that loads a
/// batch draws from that batch's engine without naming it.
struct default_generator_calls {
  /// The seed that the program gave it. Call this on the thread that trains.
  std::uint64_t (*seed)() = [] { return std::uint64_t{0}; };
  /// Runs `load`, and on this thread replaces the generator meanwhile by one that is seeded from the engine.
  void (*replace_during)(batch_engine engine, function_ref<void()> load) = [](batch_engine /*engine*/,
                                                                              function_ref<void()> load) { load(); };
};

HOOKLINE_PROCESS_WIDE inline constinit default_generator_calls default_generator;

}  // namespace detail
}  // namespace hookline
