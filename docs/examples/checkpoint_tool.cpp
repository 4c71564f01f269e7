// Lists, verifies and compares checkpoints, or any other safetensors files.

#include <hookline/checkpoint/checkpoint.hpp>

#include <fmt/format.h>

#include <filesystem>
#include <span>
#include <string_view>

namespace hl = hookline;
using hl::printable;  // Names come from the file, and must not steer the terminal.
using std::filesystem::path;

namespace {

constexpr auto usage = R"(usage: checkpoint_tool list FILE_OR_DIRECTORY
       checkpoint_tool verify FILE_OR_DIRECTORY...
       checkpoint_tool compare FILE FILE
)";

std::vector<hl::checkpoint_info> checkpoints_in(const path& directory) {
  auto found = hl::list_checkpoints(directory);
  if (found.empty()) throw hl::error{fmt::format("there is no checkpoint in '{}'", directory.string())};
  return found;
}

void list_directory(const path& directory) {
  for (const auto& checkpoint : checkpoints_in(directory)) {
    fmt::print("{:<40} {:>14} bytes\n", printable(checkpoint.path.string()), file_size(checkpoint.path));
  }
}

void list_file(const path& name) {
  // [list]
  const hl::tensor_file file{name};
  for (const auto& [key, value] : file.metadata()) fmt::print("{} = {}\n", printable(key), printable(value));
  for (const auto& entry : file.entries()) fmt::print("{:<48} {}\n", printable(entry.name), hl::describe(entry.view));
  // [/list]
}

bool verify(const path& name) {
  if (is_directory(name)) {
    bool are_sound = true;
    for (const auto& checkpoint : checkpoints_in(name)) are_sound &= verify(checkpoint.path);
    return are_sound;
  }
  try {
    const hl::tensor_file file{name};
    file.verify();
    fmt::print("'{}' {}\n", printable(name.string()),
               file.has_checksums() ? "is sound" : "is well formed, with no checksums");
    return true;
  } catch (const hl::error& failure) {
    fmt::print("{}\n", printable(failure.what()));
    return false;
  }
}

bool compare(const hl::tensor_file& first, const hl::tensor_file& second) {
  first.verify();
  second.verify();
  const auto difference = hl::first_difference(first.entries(), second.entries());
  fmt::print("{}\n", printable(difference.value_or("every entry is the same, bit for bit")));
  return !difference;
}

}  // namespace

int main(int count, char** words) try {
  const std::string_view command = count > 1 ? words[1] : "";
  if (command == "list" && count == 3) {
    std::filesystem::is_directory(words[2]) ? list_directory(words[2]) : list_file(words[2]);
    return 0;
  }
  if (command == "verify" && count >= 3) {
    bool are_sound = true;
    for (const char* name : std::span{words + 2, words + count}) are_sound &= verify(name);
    return are_sound ? 0 : 1;
  }
  if (command == "compare" && count == 4) return compare(hl::tensor_file{words[2]}, hl::tensor_file{words[3]}) ? 0 : 1;
  fmt::print(stderr, usage);
  return 2;
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", printable(failure.what()));
  return 1;
}
