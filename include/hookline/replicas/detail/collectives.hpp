#pragma once

// Text between ranks. Each of these must follow an all-reduce of one signature, which shows that all ranks are there.

#include <hookline/replicas/detail/point_to_point.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline::detail {

inline constexpr std::size_t longest_message = 1 << 30;

/// Removes the first line from a text, and returns it.
inline std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

inline void send_text(point_to_point& group, int to, std::string_view text) {
  auto length = text.size();
  group.send(to, {bytes_of(length)});
  for (std::size_t at = 0; at < length; at += longest_message) {
    group.send(to, {std::as_bytes(std::span{text.substr(at, longest_message)})});
  }
}

[[nodiscard]] inline std::string receive_text(point_to_point& group, int from) {
  std::size_t length = 0;
  group.receive(from, bytes_of(length));
  std::string text(length, '\0');
  for (std::size_t at = 0; at < length; at += longest_message) {
    group.receive(from, std::as_writable_bytes(std::span{text}.subspan(at, std::min(length - at, longest_message))));
  }
  return text;
}

/// The root's text, passed down a binomial tree.
[[nodiscard]] inline std::string broadcast(point_to_point& group, int root, std::string text) {
  const int place = (group.rank() - root + group.size()) % group.size();
  for (int distance = 1; distance < group.size(); distance *= 2) {
    if (place < distance && place + distance < group.size())
      send_text(group, (group.rank() + distance) % group.size(), text);
    if (place >= distance && place < 2 * distance)
      text = receive_text(group, (group.rank() - distance + group.size()) % group.size());
  }
  return text;
}

/// Every rank's text on rank 0, and nothing on the others.
[[nodiscard]] inline std::vector<std::string> gather(point_to_point& group, std::string text) {
  std::vector<std::string> texts;
  if (group.rank() != 0) {
    send_text(group, 0, text);
    return texts;
  }
  texts.push_back(std::move(text));
  for (int from = 1; from < group.size(); ++from) texts.push_back(receive_text(group, from));
  return texts;
}

}  // namespace hookline::detail
