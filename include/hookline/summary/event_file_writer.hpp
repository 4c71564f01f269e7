#pragma once

#include <hookline/summary/event_file_sink.hpp>
#include <hookline/summary/sink.hpp>
#include <hookline/summary/writer.hpp>
#include <hookline/summary/writer_options.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace hookline {

/// A callable that returns a pointer to the sink to use now.
template <class T>
concept sink_provider =
    std::invocable<T&> && std::convertible_to<std::invoke_result_t<T&>, std::shared_ptr<event_sink>>;

/// The writer policy for TensorBoard. It creates no directory, file or thread until the first write or flush().
///
/// Events are written in the background. While the disk fails or hangs, the writer warns, holds them in memory and
/// tries again. A failure on which it gives up is thrown by a later call.
class event_file_writer : public summary_kinds<event_file_writer> {
 public:
  /// A writer that is switched off: it writes nothing, and computes no value.
  event_file_writer() = default;

  /// Writes to a directory. An empty path switches it off. All the writers of a directory in this process share one
  /// file.
  explicit event_file_writer(const std::filesystem::path& directory, const writer_options& options = {});

  /// Writes to a sink, which must not be null.
  explicit event_file_writer(std::shared_ptr<event_sink> sink, const writer_options& options = {});

  /// The provider is asked at each use and never here, so events follow whichever sink is current.
  template <sink_provider Provider>
  explicit event_file_writer(Provider provider, const writer_options& options = {})
      : event_file_writer{with_provider(std::move(provider), options)} {}

  /// Leaves the other writer switched off.
  event_file_writer(event_file_writer&& other) noexcept;
  event_file_writer& operator=(event_file_writer&& other) noexcept;
  /// Flushes, and logs a failure instead of throwing it.
  ~event_file_writer();

  /// Whether it was given somewhere to write.
  [[nodiscard]] bool is_on() const noexcept { return state_ != nullptr; }

  /// Queues a scalar under exactly this tag. It waits while the queue is full.
  void add_scalar(std::string_view tag, float value, std::int64_t step, double wall_time);
  /// Queues an event of any kind. It waits while the queue is full.
  void add_event(const encoded_event& added, std::int64_t step, double wall_time);

  /// Abandons what the run holds for this step and later ones. The START record goes out before the directory's next
  /// event, whichever writer gives it.
  void start_at(std::int64_t step);

  /// Sends all later events to a run of their own, which has this name and lies in or beside the given one. Unless
  /// `always` is true, it does so only if another launch has written there. It returns the new place, or else an empty
  /// path. No other thread may be using the writer.
  std::filesystem::path write_aside(std::string_view name, bool always);

  /// Hands everything to the operating system, where other processes can read it. If the disk fails or hangs, it
  /// returns with the events still held. Does nothing once closed.
  void flush();

  /// Flushes and waits for the disk, unless the file has not been created. It warns if it returns with events still
  /// held, which it does once the disk has failed or hung for `max_stall`.
  void sync();

  /// Flushes, and throws if that has not succeeded within `give_up_at_close`. Writing to a closed writer is an error.
  void close();

  /// Undoes close(). A new file comes with the next use.
  void reopen();

  /// The run's directory. It is empty if the writer is switched off, or if its sink has none.
  [[nodiscard]] std::filesystem::path directory() const;

  /// The number of events that failures have cost this writer's directory or sink.
  [[nodiscard]] std::int64_t dropped_events() const;

 private:
  struct state;

  [[nodiscard]] static event_file_writer with_provider(std::function<std::shared_ptr<event_sink>()> provider,
                                                       const writer_options& options);

  state* state_ = nullptr;  // Owned, except by a forked child, which must never destroy its parent's.
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/summary/impl/event_file_writer.ipp>
#endif
