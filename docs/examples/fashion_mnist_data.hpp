#pragma once

// Fashion-MNIST, by Zalando Research (MIT licence), from the files in Debian's dataset-fashion-mnist.

#include <hookline/support/error.hpp>

#include <zlib.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace fashion_mnist {

inline constexpr std::int64_t side = 28;
inline constexpr std::int64_t pixels = side * side;
inline constexpr std::int64_t classes = 10;

struct data_set {
  std::vector<std::uint8_t> images;
  std::vector<std::uint8_t> labels;

  [[nodiscard]] std::int64_t size() const { return std::ssize(labels); }
  [[nodiscard]] std::span<const std::uint8_t> image(std::int64_t index) const {
    return std::span{images}.subspan(index * pixels, pixels);
  }
};

/// What follows the header of a gzipped IDX file, which must be `size` bytes.
inline std::vector<std::uint8_t> read_idx(const std::string& name, int header_size, std::int64_t size) {
  const char* chosen = std::getenv("FASHION_MNIST_DIR");
  const auto path = std::filesystem::path{chosen != nullptr ? chosen : "/usr/share/datasets/fashion-mnist"} / name;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path.c_str(), "rb"), gzclose};
  if (!file) {
    throw hookline::error{"cannot open the data set's file '" + path.string() +
                          "': install dataset-fashion-mnist, or set FASHION_MNIST_DIR"};
  }
  std::vector<std::uint8_t> bytes(size + 1);  // One more, so that zlib reads to the end and checks the checksum.
  if (gzseek(file.get(), header_size, SEEK_SET) < 0 ||
      gzread(file.get(), bytes.data(), static_cast<unsigned>(bytes.size())) != size) {
    throw hookline::error{"'" + path.string() + "' is damaged, or is not Fashion-MNIST"};
  }
  bytes.pop_back();
  return bytes;
}

inline data_set read(const std::string& part, std::int64_t size) {
  return {read_idx(part + "-images-idx3-ubyte.gz", 16, size * pixels),
          read_idx(part + "-labels-idx1-ubyte.gz", 8, size)};
}

inline data_set training_set() { return read("train", 60'000); }
inline data_set test_set() { return read("t10k", 10'000); }

}  // namespace fashion_mnist
