#pragma once

#include <string_view>

namespace hookline::detail::metadata_key {

// What every file of ours says of its own bytes.
inline constexpr const char* header_crc = "hookline.header_crc32c";
inline constexpr const char* data_crc = "hookline.data_crc32c";
inline constexpr const char* format = "hookline.format";
inline constexpr const char* data_bytes = "hookline.data_bytes";

// From format 2 on, what a reader must understand, and the file that holds a checkpoint's frozen entries.
inline constexpr const char* features = "hookline.features";
inline constexpr const char* frozen = "hookline.frozen";
inline constexpr std::string_view frozen_feature = "frozen";

inline constexpr std::string_view of_the_file[]{header_crc, data_crc, format, data_bytes, features, frozen};

// Which framework's layout the tensors have. Hugging Face's transformers refuses a file that does not say.
inline constexpr const char* framework = "format";

// A name that `save_state` left out follows this. The value is the entry that has the same tensor.
inline constexpr std::string_view tied = "hookline.tied.";

// What a checkpoint adds.
inline constexpr const char* step = "hookline.step";
inline constexpr const char* wall_time = "hookline.wall_time";
inline constexpr const char* first_wall_time = "hookline.first_wall_time";
inline constexpr const char* replicas = "hookline.replicas";
inline constexpr const char* extra = "hookline.extra";
inline constexpr const char* age = "hookline.age";
inline constexpr const char* permanent = "hookline.permanent";
inline constexpr std::string_view setting = "hookline.setting.";
inline constexpr std::string_view score = "hookline.score.";

}  // namespace hookline::detail::metadata_key
