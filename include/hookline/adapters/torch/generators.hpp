#pragma once

#include <hookline/adapters/torch/tensor.hpp>
#include <hookline/state/state.hpp>

#include <ATen/Context.h>
#include <ATen/core/Generator.h>

#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

namespace hookline {
namespace detail {

[[nodiscard]] inline at::Tensor state_of_generator(at::Generator generator) {
  const std::lock_guard lock{generator.mutex()};
  return generator.get_state();
}

inline void set_state_of_generator(at::Generator generator, const at::Tensor& bytes) {
  const std::lock_guard lock{generator.mutex()};
  generator.set_state(bytes);
}

inline void start_new_stream(at::Generator generator, const state_reader& reader) {
  const std::lock_guard lock{generator.mutex()};
  generator.set_current_seed(seed_of_new_stream(generator.current_seed(), reader));
}

struct named_generator {
  std::string name;
  at::Generator generator;
};

/// The CPU's, then each CUDA device's. Reading one waits for no device.
[[nodiscard]] inline std::vector<named_generator> default_generators() {
  auto& context = at::globalContext();
  std::vector<named_generator> all{{"cpu", context.defaultGenerator(at::kCPU)}};
  for (std::size_t i = 0; i < at::getNumGPUs(); ++i) {
    all.push_back({fmt::format("cuda.{}", i), context.defaultGenerator({at::kCUDA, static_cast<at::DeviceIndex>(i)})});
  }
  return all;
}

}  // namespace detail

template <>
struct state_traits<at::Generator> {
  static void save(const at::Generator& generator, state_writer& writer) {
    const auto bytes = detail::state_of_generator(generator);
    const state_writer::scope inside{writer, detail::mark::random};
    writer.add_text({static_cast<const char*>(bytes.data_ptr()), bytes.nbytes()});
  }

  static void restore(const at::Generator& generator, state_reader& reader) {
    const auto text = detail::take_text(reader);
    if (!text) return;
    const auto bytes = detail::borrow_as_torch(detail::view_of_text(*text), text->data()).clone();
    try {
      detail::set_state_of_generator(reader.is_checking() ? generator.clone() : generator, bytes);
      if (detail::starts_new_stream(reader)) detail::start_new_stream(generator, reader);
    } catch (const c10::Error& refusal) {
      reader.refuse(refusal.what_without_backtrace());
    }
  }
};

/// Stands in a state for LibTorch's default generators, which dropout, `torch::rand` and the samplers draw from.
struct torch_generators {};

/// A run may move to a machine with other GPUs: the generators that only one side has are passed over.
template <>
struct state_traits<torch_generators> {
  static void save(torch_generators /*all*/, state_writer& writer) {
    const state_writer::scope each_replicas_own{writer, detail::mark::per_replica};
    for (const auto& [name, generator] : detail::default_generators()) writer.write(name, generator);
    writer.add_setting("the number of CUDA devices", std::to_string(at::getNumGPUs()));
  }

  static void restore(torch_generators /*all*/, state_reader& reader) {
    if (reader.rules().keep_per_replica) return reader.skip();
    const state_reader::scope each_replicas_own{reader, detail::mark::per_replica};
    for (const auto& [name, generator] : detail::default_generators()) {
      if (name == "cpu" || reader.contains(name)) reader.read(name, generator);
    }
    const auto inside = reader.enter("cuda");
    reader.skip();
  }
};

}  // namespace hookline
