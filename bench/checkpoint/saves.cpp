// saves DIRECTORY TENSORS FLOATS_EACH TRIES   times saves and loads beside plain writes and reads of the same bytes
// saves DIRECTORY CHECKPOINTS                 times a start and a save in a crowded directory
// saves                                       times the copy of a matrix in each storage order

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/support/detail/byte_buffer.hpp>
#include <hookline/support/os/directory.hpp>
#include <hookline/support/os/file.hpp>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "measure.hpp"

namespace hl = hookline;
namespace fs = std::filesystem;
using namespace std::chrono_literals;

namespace {

using model = std::vector<std::vector<float>>;

/// Resident bytes that no file backs.
double anonymous_bytes() {
  std::string text(128, '\0');
  text.resize(hl::detail::file::open_to_read("/proc/self/statm").read_at(0, std::as_writable_bytes(std::span{text})));
  std::istringstream pages{text};
  double total = 0;
  double resident = 0;
  double shared = 0;
  pages >> total >> resident >> shared;
  return (resident - shared) * ::getpagesize();
}

double peak_extra_bytes(const std::function<void()>& work) {
  const double before = anonymous_bytes();
  double peak = before;
  std::jthread sampler{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(500us)) peak = std::max(peak, anonymous_bytes());
  }};
  work();
  sampler = {};
  return peak - before;
}

void measure_memory(const fs::path& directory, model& state) {
  const auto save = [&](bool in_background) {
    hl::checkpoint_store store{directory, {.in_background = in_background}};
    store.save(state, {});
    store.close();
  };
  bench::report("memory without the copy", peak_extra_bytes([&] { save(false); }));
  bench::report("memory while loading", peak_extra_bytes([&] { hl::restore_latest(directory, state); }));
  bench::report("memory with the copy", peak_extra_bytes([&] { save(true); }));
  fs::remove_all(directory);
}

/// The plain write and read go through one aligned block of huge pages: the least that any format could cost.
void measure_time(const fs::path& directory, model& state, int tries) {
  hl::checkpoint_store store{directory};
  const auto ours = hl::checkpoint_path(directory, 0);
  const auto plain = directory / "plain";
  const auto size = state.size() * state.front().size() * sizeof(float);
  hl::detail::byte_buffer memory;
  const auto block_size = std::min<std::size_t>(size, 512'000'000);
  memory.reserve(block_size);
  const std::span block{memory.data(), block_size};
  std::fill(block.begin(), block.end(), std::byte{1});
  std::map<std::string, double> best;
  const auto note = [&](const char* name, double seconds) {
    auto& least = best.try_emplace(name, seconds).first->second;
    least = std::min(least, seconds);
  };
  const auto write_plainly = [&] {
    auto file = hl::detail::file::create_new(plain);
    for (std::size_t done = 0; done < size; done += block_size) file.write(block);
    file.sync();
  };
  const auto read_plainly = [&] {
    const auto file = hl::detail::file::open_to_read(plain);
    for (std::size_t done = 0; done < size;) done += file.read_at(done, block);
  };
  const auto remove = [&](const fs::path& path) {
    fs::remove(path);
    hl::detail::sync_directory(directory);
  };

  // Ours and the plain ones take turns, so that a change in the disk's mood falls on both.
  for (int attempt = 0; attempt <= tries; ++attempt) {
    const double stall = bench::seconds([&] { store.save(state, {}); });
    note(attempt == 0 ? "first stall" : "stall", stall);
    note("durable", stall + bench::seconds([&] { store.wait(); }));
    hl::detail::file::open_to_read(ours).drop_from_cache();
    note("cold load", bench::seconds([&] { hl::load_state(ours, state); }));
    note("load", bench::best_seconds(2, [&] { hl::load_state(ours, state); }));
    remove(ours);
    note("plain write", bench::seconds(write_plainly));
    hl::detail::file::open_to_read(plain).drop_from_cache();
    note("cold read", bench::seconds(read_plainly));
    note("plain read", bench::best_seconds(2, read_plainly));
    remove(plain);
  }
  for (const auto& [name, seconds] : best) bench::report(name, seconds);
}

/// A column-major matrix, as Eigen's are, is transposed on its way into the copy.
void measure_transpose() {
  constexpr std::int64_t side = 4096;
  const std::vector<float> numbers(side * side, 1);
  const hl::tensor_view by_columns{hl::dtype::f32, {side, side}, {1, side}, numbers.data()};
  hl::snapshot copy;
  bench::report("by rows", bench::best_seconds(5, [&] { copy.assign(numbers); }));
  bench::report("by columns", bench::best_seconds(5, [&] { copy.assign(by_columns); }));
}

/// Every checkpoint is kept by the hours rule, so that each save has to consider them all.
void measure_crowd(const fs::path& directory, std::int64_t count) {
  model state{{1, 2, 3}};
  const auto request = [](std::int64_t step) { return hl::save_request{step, 3601.0 * static_cast<double>(step)}; };
  {
    hl::checkpoint_store filler{directory, {.max_to_keep = 0, .in_background = false}};
    for (std::int64_t step = 0; step < count; ++step) filler.save(state, request(step));
  }
  std::optional<hl::checkpoint_store> store;
  bench::report("start", bench::seconds([&] {
                  store.emplace(directory, hl::store_options{.keep_every = 1h});
                  hl::restore_latest(directory, state);
                }));
  double stall = 0;
  const auto save = [&] {
    stall = std::max(stall, bench::seconds([&] { store->save(state, request(count++)); }));
    store->wait();
  };
  bench::report("first save", bench::seconds(save));
  bench::report("later save", bench::best_seconds(5, save));
  bench::report("stall", stall);
}

}  // namespace

int main(int count, char** words) {
  if (count == 1) {
    measure_transpose();
    return 0;
  }
  if (count == 3) {
    measure_crowd(words[1], std::stol(words[2]));
    return 0;
  }
  if (count != 5) return 2;
  model state(std::stoul(words[2]), std::vector<float>(std::stoul(words[3])));
  for (auto& tensor : state) std::iota(tensor.begin(), tensor.end(), 0.0F);
  measure_memory(words[1], state);
  measure_time(words[1], state, std::stoi(words[4]));
  return 0;
}
