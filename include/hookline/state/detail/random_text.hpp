#pragma once

// A checkpoint holds an engine as libstdc++ prints it, whatever library wrote it. That is the standard's text, except
// that two kinds of engine give their words as they lie in memory, and add the position of the next one. These
// functions translate for the libraries that follow the standard.

#include <hookline/support/compiler.hpp>

#include <string>

#ifdef HOOKLINE_LIBSTDCXX

namespace hookline::detail {

template <class T>
[[nodiscard]] std::string to_saved_text(std::string printed) {
  return printed;
}

template <class T>
[[nodiscard]] std::string from_saved_text(std::string saved) {
  return saved;
}

}  // namespace hookline::detail

#else

#include <hookline/support/format.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <locale>
#include <random>
#include <sstream>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline::detail {

// These accept the standard's engines and what derives from them, but not the like of Boost's, which print their own
// text.
template <class Word, auto... Parameters>
void as_twister(const std::mersenne_twister_engine<Word, Parameters...>& engine);
template <class Word, auto... Parameters>
void as_carrying(const std::subtract_with_carry_engine<Word, Parameters...>& engine);

using engine_words = std::vector<std::uint64_t>;

/// For an engine whose text is the same in both forms, it is empty. Otherwise the text starts with `words` numbers,
/// which the position follows. `plain_position` is the one at which they are in the standard's order.
template <class Engine>
struct engine_layout {};

/// An adaptor's text starts with that of its base.
template <class Engine>
  requires requires(const Engine& engine) { engine.base(); }
struct engine_layout<Engine> : engine_layout<std::remove_cvref_t<decltype(std::declval<const Engine&>().base())>> {};

template <class Engine>
  requires requires(const Engine& engine) { detail::as_carrying(engine); }
struct engine_layout<Engine> {
  static constexpr std::size_t words = Engine::long_lag + 1;  // The last is the carry.
  static constexpr std::size_t plain_position = 0;
  static constexpr std::size_t last_position = Engine::long_lag - 1;

  /// They are a ring, with the oldest at the position.
  static void reorder(engine_words& ring, std::size_t position) {
    std::rotate(ring.begin(), ring.begin() + static_cast<std::ptrdiff_t>(position), ring.end() - 1);
  }
};

template <class Engine>
  requires requires(const Engine& engine) { detail::as_twister(engine); }
struct engine_layout<Engine> {
  static constexpr std::size_t words = Engine::state_size;
  static constexpr std::size_t plain_position = words;
  static constexpr std::size_t last_position = words;

  /// The words from the position on were made ahead of their use, and the standard's state is the `words` before them.
  /// So the twister's recurrence, x[k + n] = x[k + m] ^ twist(upper bits of x[k], lower bits of x[k + 1]), is run
  /// backwards.
  static void reorder(engine_words& x, std::size_t position) {
    constexpr auto top_bit = std::uint64_t{1} << (Engine::word_size - 1);
    constexpr auto lower = (std::uint64_t{1} << Engine::mask_bits) - 1;
    const auto untwist = [](std::uint64_t y) {
      return (y & top_bit) != 0 ? ((y ^ Engine::xor_mask) << 1) | 1 : y << 1;
    };
    const auto joined_at = [&](std::size_t k) { return untwist(x[k + words] ^ x[k + Engine::shift_size]); };
    const auto ahead = words - position;
    x.insert(x.begin(), ahead + 1, 0);
    for (auto k = ahead; k > 0; --k) x[k] = (joined_at(k) & ~lower) | (joined_at(k - 1) & lower);
    x.erase(x.begin());
    x.resize(words);
  }
};

template <class T, template <class> class... Templates>
inline constexpr bool is_one_of = (std::is_same_v<T, Templates<typename T::result_type>> || ...);

/// Whether each library keeps other numbers for this distribution. Its text then names the library, unless that is
/// libstdc++, so that another one refuses it.
template <class T>
inline constexpr bool has_own_text =
    is_one_of<T, std::binomial_distribution, std::chi_squared_distribution, std::discrete_distribution,
              std::fisher_f_distribution, std::gamma_distribution, std::lognormal_distribution,
              std::negative_binomial_distribution, std::piecewise_constant_distribution,
              std::piecewise_linear_distribution, std::poisson_distribution, std::student_t_distribution>;

/// libc++ prints a distribution's numbers in hexadecimal, which libstdc++ cannot read.
[[nodiscard]] inline std::string in_decimal(const std::string& printed) {
  std::istringstream words{printed};
  std::string decimal;
  for (std::string word; words >> word;) {
    std::istringstream in{word};
    in.imbue(std::locale::classic());
    long double number = 0;
    if (word.find("0x") != std::string::npos && in >> number) word = fmt::format("{:.21e}", number);
    (decimal += decimal.empty() ? "" : " ") += word;
  }
  return decimal;
}

/// Given what `operator<<` wrote, the text for a checkpoint.
template <class T>
[[nodiscard]] std::string to_saved_text(std::string printed) {
  if constexpr (requires { engine_layout<T>::words; }) {
    std::size_t end = 0;
    for (std::size_t i = 0; i < engine_layout<T>::words; ++i) end = printed.find(' ', end + 1);
    printed.insert(std::min(end, printed.size()), ' ' + std::to_string(engine_layout<T>::plain_position));
  } else if constexpr (has_own_text<T>) {
    printed.insert(0, HOOKLINE_STANDARD_LIBRARY " ");
  } else if constexpr (requires { typename T::param_type; }) {
    return in_decimal(printed);
  }
  return printed;
}

/// Given a checkpoint's text, what `operator>>` reads. It is empty if the text is not that of a T.
template <class T>
[[nodiscard]] std::string from_saved_text(std::string saved) {
  if constexpr (requires { engine_layout<T>::words; }) {
    std::istringstream in{saved};
    in.imbue(std::locale::classic());
    engine_words words(engine_layout<T>::words);
    std::size_t position = 0;
    for (auto& word : words) in >> word;
    if (!(in >> position) || position > engine_layout<T>::last_position) return {};
    engine_layout<T>::reorder(words, position);
    std::string standard;
    for (const auto word : words) (standard += ' ') += std::to_string(word);
    std::string rest;
    std::getline(in, rest, '\0');
    return standard.substr(1) + rest;
  } else if constexpr (has_own_text<T>) {
    constexpr std::string_view library = HOOKLINE_STANDARD_LIBRARY " ";
    return saved.starts_with(library) ? saved.substr(library.size()) : std::string{};
  } else {
    return saved;
  }
}

}  // namespace hookline::detail

#endif
