// Lists what a run holds, or prints its scalars as CSV.

#include <hookline/summary/summary.hpp>

#include <cstdint>
#include <cstdio>
#include <map>
#include <string>
#include <string_view>

namespace hl = hookline;

namespace {

std::string_view kind_of(const hl::summary_value& value) {
  if (value.scalar) return "scalars";
  if (value.histogram) return "histograms";
  if (value.image) return "images";
  if (value.audio) return "audio";
  return value.metadata.plugin_name.empty() ? "tensors" : std::string_view{value.metadata.plugin_name};
}

void list(const char* run) {
  struct series {
    std::string kind;
    std::int64_t first_step;
    std::int64_t last_step = 0;
    std::int64_t values = 0;
  };
  std::map<std::string, series> tags;
  for (const hl::event& event : hl::read_events(run)) {
    for (const hl::summary_value& value : event.values) {
      auto& found = tags.try_emplace(value.tag, series{std::string{kind_of(value)}, event.step}).first->second;
      found.last_step = event.step;
      ++found.values;
    }
  }
  for (const auto& [tag, found] : tags) {  // {:?} escapes what could steer a terminal.
    fmt::print("{:<36?} {:<18?} {} stored, steps {} to {}\n", tag, found.kind, found.values, found.first_step,
               found.last_step);
  }
}

void print_csv(const char* run) {
  // [csv]
  fmt::print("{}", hl::csv_header);
  for (const hl::scalar_point& point : hl::read_scalars(run)) fmt::print("{}", hl::csv_row(point));
  // [/csv]
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mode = argc == 3 ? argv[1] : "";
  if (mode != "list" && mode != "csv") {
    fmt::print(stderr, "usage: read_run list|csv DIRECTORY-OR-EVENT-FILE\n");
    return 2;
  }
  (mode == "list" ? list : print_csv)(argv[2]);
} catch (const hl::error& failure) {
  fmt::print(stderr, "read_run: {}\n", failure.what());
  return 1;
}
