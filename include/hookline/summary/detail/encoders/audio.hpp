#pragma once

#include <hookline/summary/detail/bytes.hpp>
#include <hookline/summary/detail/encoders/numbers.hpp>
#include <hookline/summary/detail/event_encoding.hpp>
#include <hookline/summary/detail/protobuf.hpp>
#include <hookline/summary/detail/tensor_proto.hpp>
#include <hookline/summary/encoded_event.hpp>
#include <hookline/summary/event.hpp>
#include <hookline/tensor/scan.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace hookline::detail {

inline constexpr std::int64_t max_audio_channels = 8;
inline constexpr std::int64_t max_sample_rate = 768'000;

/// A WAV file of 16-bit samples, from a view of [frames, channels].
[[nodiscard]] inline std::string wav_of(std::string_view tag, const tensor_view& samples, std::int64_t sample_rate) {
  const auto u16 = [](auto number) { return static_cast<std::uint16_t>(number); };
  const auto u32 = [](auto number) { return static_cast<std::uint32_t>(number); };
  const auto put_text = [](char* to, std::string_view text) { return to + text.copy(to, text.size()); };
  const auto channels = samples.shape[1];
  std::string wav(44 + (2 * samples.size()), '\0');
  char* next = store(put_text(wav.data(), "RIFF"), u32(wav.size() - 8));
  next = store(store(put_text(next, "WAVEfmt "), u32(16)), u16(1));  // The size of the format, which is PCM.
  next = store(store(store(next, u16(channels)), u32(sample_rate)), u32(2 * channels * sample_rate));
  next = store(store(next, u16(2 * channels)), u16(16));
  next = store(put_text(next, "data"), u32(2 * samples.size()));
  std::size_t non_finite = 0;
  const double scale = samples.type == dtype::i16 ? 1 : 32767;
  for (number_blocks block{"audio", tag, samples}; block.next();) {
    non_finite += replace_non_finite(block.elements(), 0.0);
    if (samples.type != dtype::i16) block.clamp(-1, 1);
    for (auto& value : block.padded()) value = (value * scale) + std::copysign(0.5, value);
    block.copy_as<std::int16_t>(next);
  }
  report_non_finite("audio", tag, non_finite, samples.size());
  return wav;
}

/// TensorBoard's fast loader knows a WAV for one only in the audio plugin's tensor form. That has no place for the
/// clip's format, so an Audio message without the file goes first. Both are members of one oneof: a protobuf parser
/// keeps only the tensor, and `parse_value` puts the two together.
[[nodiscard]] inline encoded_event audio_event(std::string_view tag, audio_data clip) {
  message value;
  value.float32(1, clip.sample_rate).integer(2, clip.channels).integer(3, clip.frames).text(5, clip.content_type);
  if (clip.content_type != "audio/wav") return summary_event(tag, "audio", value.bytes(4, clip.encoded).wrap(6));
  constexpr int wav_encoding = 11;
  string_tensor clips;
  clips.shape = {1, 2};
  clips.strings.push_back(std::move(clip.encoded));
  clips.strings.emplace_back();  // Its label.
  const summary_metadata metadata{.plugin_name = "audio", .content = message{}.integer(2, wav_encoding).take()};
  return summary_event(tag, "audio", value.wrap(6).nested(8, tensor_proto(clips)).nested(9, encode(metadata)));
}

[[nodiscard]] inline encoded_event audio_event(std::string_view tag, tensor_view samples, std::int64_t sample_rate) {
  if (sample_rate <= 0 || sample_rate > max_sample_rate) {
    fail("the audio '{}' needs a sample rate from 1 to {}, and was given {}", tag, max_sample_rate, sample_rate);
  }
  const auto given = samples;
  if (samples.rank() == 1) samples = {given.type, {given.shape[0], 1}, {given.strides[0], 1}, given.data};
  if (samples.rank() == 2 && samples.shape[1] > max_audio_channels) {
    std::swap(samples.shape[0], samples.shape[1]);
    std::swap(samples.strides[0], samples.strides[1]);
  }
  if (samples.rank() != 2 || samples.shape[1] == 0 || samples.shape[1] > max_audio_channels ||
      (!is_floating(samples.type) && samples.type != dtype::i16)) {
    fail("the audio '{}' needs floats or 16-bit integers in one to {} channels, and was given {}", tag,
         max_audio_channels, describe(given));
  }
  check_event_size(2 * samples.size());
  return audio_event(tag, {static_cast<float>(sample_rate), samples.shape[1], samples.shape[0],
                           wav_of(tag, samples, sample_rate), "audio/wav"});
}

}  // namespace hookline::detail
