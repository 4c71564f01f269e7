// shards DIRECTORY   loads a model of floats from shards of BF16 and of F32, beside a plain read of the same files

#include <hookline/checkpoint/checkpoint.hpp>
#include <hookline/support/os/file.hpp>

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "measure.hpp"

namespace hl = hookline;
namespace fs = std::filesystem;
using hl::detail::file;

namespace {

constexpr std::size_t shard_count = 4;
constexpr std::size_t tensors_in_shard = 8;
constexpr std::size_t tensor_size = std::size_t{2048} * 2048;

fs::path shard_name(std::size_t shard) {
  return fmt::format("model-{:05}-of-{:05}.safetensors", shard + 1, shard_count);
}

/// Writes the files as Python does, with no checksums.
void publish(const fs::path& folder, hl::dtype type) {
  fs::create_directories(folder);
  const std::string tensor(tensor_size * hl::size_of(type), '\x3C');
  std::string weight_map;
  for (std::size_t shard = 0; shard < shard_count; ++shard) {
    std::string header;
    for (std::size_t i = 0; i < tensors_in_shard; ++i) {
      const auto name = (shard * tensors_in_shard) + i;
      header += fmt::format(R"({}"{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", i == 0 ? '{' : ',', name,
                            hl::name_of(type), tensor_size, i * tensor.size(), (i + 1) * tensor.size());
      weight_map += fmt::format(R"({}"{}":"{}")", name == 0 ? "" : ",", name, shard_name(shard).native());
    }
    header += '}';
    header.append(-header.size() % 8, ' ');
    const std::uint64_t length = header.size();
    auto out = file::create_new(folder / shard_name(shard));
    out.write(std::as_bytes(std::span{&length, 1}));
    out.write(header);
    for (std::size_t i = 0; i < tensors_in_shard; ++i) out.write(tensor);
    out.sync();
  }
  file::create_new(folder / "model.safetensors.index.json").write(R"({"weight_map":{)" + weight_map + "}}");
}

/// The most bytes that have been resident, mapped files included.
double peak_bytes() {
  const auto status = file::open_to_read("/proc/self/status").read_all();
  return 1024 * std::stod(status.substr(status.find("VmHWM:") + 6));
}

/// Reads the shards into as much of the model's memory as they fill.
void read_plainly(const fs::path& folder, hl::dtype type, std::vector<std::vector<float>>& model) {
  const auto size = tensor_size * hl::size_of(type);
  for (std::size_t shard = 0; shard < shard_count; ++shard) {
    const auto in = file::open_to_read(folder / shard_name(shard));
    auto offset = in.size() - (tensors_in_shard * size);
    for (auto& tensor : std::span{model}.subspan(shard * tensors_in_shard, tensors_in_shard)) {
      offset += in.read_at(offset, std::as_writable_bytes(std::span{tensor}).first(size));
    }
  }
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  hl::set_log_sink([](hl::log_level, std::string_view) {});
  const auto types = {hl::dtype::bf16, hl::dtype::f32};
  const auto folder_of = [&](hl::dtype type) { return fs::path{words[1]} / hl::name_of(type); };
  for (const auto type : types) publish(folder_of(type), type);
  std::vector<std::vector<float>> model(shard_count * tensors_in_shard);
  for (auto& tensor : model) tensor.resize(tensor_size);
  const double before = peak_bytes();
  for (const auto type : types) {
    auto load = std::numeric_limits<double>::max();
    auto read = load;
    for (int attempt = 0; attempt < 8; ++attempt) {
      load = std::min(load, bench::seconds([&] { hl::load_state(folder_of(type), model); }));
      read = std::min(read, bench::seconds([&] { read_plainly(folder_of(type), type, model); }));
    }
    bench::report(fmt::format("{} load", hl::name_of(type)), load);
    bench::report(fmt::format("{} read", hl::name_of(type)), read);
    bench::report(fmt::format("{} memory", hl::name_of(type)), (peak_bytes() - before) / (tensor_size * sizeof(float)));
  }
  return 0;
}
