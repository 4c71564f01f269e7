#pragma once

// Replicas that are the ranks of an MPI communicator. It uses MPI's C interface, and links only its C library.

#include <hookline/support/os/hide_macros.hpp>

#include <hookline/replicas/detail/communicator.hpp>
#include <hookline/replicas/replicas.hpp>
#include <hookline/support/log.hpp>

#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <limits>
#include <list>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hookline {
namespace detail {

inline void check_mpi(int code, std::string_view action, int peer = no_rank) {
  if (code == MPI_SUCCESS) [[likely]] {
    return;
  }
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  if (peer == no_rank) fail("MPI failed to {}: {}", action, text.data());
  throw replica_error{fmt::format("MPI failed to {} rank {}: {}", action, peer, text.data()), peer};
}

/// Set once some rank is past reaching. MPI_Finalize would wait for it, whereas an exit without it ends the whole job.
HOOKLINE_PROCESS_WIDE inline std::atomic<bool> mpi_has_lost_a_rank = false;

/// Starts MPI unless the program has, and then ends it when the program exits. It does not ask for
/// MPI_THREAD_MULTIPLE, which slows down some networks and rules out others.
inline MPI_Comm with_mpi_started(MPI_Comm communicator) {
  int has_started = 0;
  MPI_Initialized(&has_started);
  if (has_started != 0) return communicator;
  int level = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level), "start");
  const auto finalise = [] {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0 && !mpi_has_lost_a_rank) MPI_Finalize();
  };
  if (std::atexit(finalise) != 0) fail("cannot arrange for MPI_Finalize to be called at exit");
  return communicator;
}

[[nodiscard]] inline int ask_mpi(int (*question)(MPI_Comm, int*), MPI_Comm communicator) {
  int answer = 0;
  check_mpi(question(communicator, &answer), "describe the communicator");
  return answer;
}

/// What the transports of a process share. It is never destroyed, since MPI may be finalised at exit.
struct mpi_process {
  struct abandoned_message {
    MPI_Request request;
    std::shared_ptr<const void> bytes;
  };

  HOOKLINE_PROCESS_WIDE static mpi_process& get() {
    static auto& instance = *new mpi_process;
    return instance;
  }

  /// Locks out the other threads, if there are any and MPI does not.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn() {
    return takes_turns.load(std::memory_order_relaxed) ? std::unique_lock{calls} : std::unique_lock<std::mutex>{};
  }

  std::atomic<bool> takes_turns = false;
  std::mutex calls;
  std::mutex records;  ///< For the members below.
  std::list<abandoned_message> abandoned;
  std::string loss = "a rank does not answer";
};

/// It has a communicator of its own, so that its messages never meet the program's.
class mpi_transport final : public transport {
 public:
  explicit mpi_transport(MPI_Comm original) {
    check_mpi(MPI_Comm_dup(original, &communicator_), "copy the communicator");
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN);
  }
  mpi_transport(const mpi_transport&) = delete;
  ~mpi_transport() override {
    if (is_running() && !mpi_has_lost_a_rank) MPI_Comm_free(&communicator_);
  }

  [[nodiscard]] static bool is_running() noexcept {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    return has_ended == 0;
  }

  void start(message_end& message) override {
    if (message.size > std::numeric_limits<int>::max()) {
      fail("{} bytes of gradients are too many for spare replicas or tokens on MPI: the limit is 2 GiB", message.size);
    }
    const auto turn = process_.take_turn();
    const auto size = static_cast<int>(message.size);
    const auto tag = static_cast<int>(message.tag);
    auto* request = new (message.handle.data()) MPI_Request{};
    check(message.is_outgoing ? MPI_Isend(message.data, size, MPI_BYTE, message.peer, tag, communicator_, request)
                              : MPI_Irecv(message.data, size, MPI_BYTE, message.peer, tag, communicator_, request),
          message);
  }

  void advance(message_end& message) override {
    const auto turn = process_.take_turn();
    int is_done = 0;
    MPI_Status status;
    check(MPI_Test(request_of(message), &is_done, &status), message);
    if (is_done == 0) return;
    if (!message.is_outgoing) message.size = size_in(status);
    message.is_done.store(true, std::memory_order_relaxed);
  }

  /// MPI may use a message's bytes until its request is complete, and it cannot cancel a send, or a receive that has
  /// begun. Such a message is left active, with its bytes. If those are borrowed, only ending the job is safe.
  void cancel(message_end& message) noexcept override {
    const auto turn = process_.take_turn();
    auto* request = request_of(message);
    if (!is_running() || *request == MPI_REQUEST_NULL) return;
    if (!message.is_outgoing) MPI_Cancel(request);
    if (completes_within(request, seconds{message.owner ? 0 : 5})) return;
    const std::lock_guard lock{process_.records};
    if (message.owner) return process_.abandoned.push_back({*request, message.owner});
    log_error("{}; a message is still on its way, so the job is aborted", process_.loss);
    MPI_Abort(communicator_, 1);
  }

  [[nodiscard]] std::optional<message_status> probe(channel tag) override {
    const auto turn = process_.take_turn();
    int is_there = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, static_cast<int>(tag), communicator_, &is_there, &status), "find a message");
    return is_there != 0 ? std::optional{message_status{status.MPI_SOURCE, size_in(status)}} : std::nullopt;
  }

  void give_up(std::string_view why) override {
    mpi_has_lost_a_rank = true;
    const std::lock_guard lock{process_.records};
    process_.loss = why;
  }

  void allow_threads() override {
    int level = 0;
    MPI_Query_thread(&level);
    if (level == MPI_THREAD_SERIALIZED) process_.takes_turns = true;
    if (level >= MPI_THREAD_SERIALIZED) return;
    fail(
        "spare replicas and tokens need MPI_THREAD_SERIALIZED or more: ask MPI_Init_thread for it, or let "
        "mpi_replicas start MPI");
  }

 private:
  static_assert(sizeof(MPI_Request) <= sizeof(message_end::handle));

  [[nodiscard]] static MPI_Request* request_of(message_end& message) noexcept {
    return std::launder(reinterpret_cast<MPI_Request*>(message.handle.data()));
  }

  [[nodiscard]] static bool completes_within(MPI_Request* request, seconds limit) noexcept {
    const auto deadline = steady_now() + limit;
    for (const backoff waiting;; waiting.pause()) {
      int is_done = 0;
      if (MPI_Test(request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS || is_done != 0) return true;
      if (steady_now() >= deadline) return false;
    }
  }

  [[nodiscard]] static std::size_t size_in(const MPI_Status& status) noexcept {
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    return static_cast<std::size_t>(size);
  }

  static void check(int code, const message_end& message) {
    if (code != MPI_SUCCESS) mpi_has_lost_a_rank = true;
    check_mpi(code, message.is_outgoing ? "send to" : "receive from", message.peer);
  }

  mpi_process& process_ = mpi_process::get();
  MPI_Comm communicator_ = MPI_COMM_NULL;
};

inline void announce_departure(communicator& group) noexcept {
  try {
    group.announce_departure();
  } catch (...) {
    log_warning("{}", message_of(std::current_exception()));
  }
}

/// Tells the other ranks, as MPI_Finalize begins, that this one has left its groups. A rank that exits early would
/// otherwise wait there for ranks that are waiting for it.
class mpi_departures {
 public:
  /// A group is remembered after its end, since `main` may be returning, until the next one is added.
  HOOKLINE_PROCESS_WIDE static void add(std::shared_ptr<communicator> group) {
    static auto& instance = *new mpi_departures;  // Never destroyed: MPI may be finalised at exit.
    const std::lock_guard lock{instance.mutex_};
    std::erase_if(instance.groups_, [](const auto& known) { return known.use_count() == 1; });
    instance.groups_.push_back(std::move(group));
  }

 private:
  /// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, and everything still works meanwhile.
  mpi_departures() {
    int key = 0;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, announce, &key, nullptr), "watch for its end");
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, this), "watch for its end");
  }

  static int announce(MPI_Comm /*self*/, int /*key*/, void* instance, void* /*unused*/) noexcept {
    auto& departures = *static_cast<mpi_departures*>(instance);
    const std::lock_guard lock{departures.mutex_};
    for (const auto& group : std::exchange(departures.groups_, {})) announce_departure(*group);
    return MPI_SUCCESS;
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<communicator>> groups_;
};

}  // namespace detail

/// The ranks of a communicator, each of which must construct one. It starts MPI unless the program has.
class mpi_replicas : public replica_group {
 public:
  explicit mpi_replicas(MPI_Comm communicator = MPI_COMM_WORLD)
      : replica_group{std::make_unique<detail::mpi_transport>(detail::with_mpi_started(communicator)),
                      detail::ask_mpi(MPI_Comm_rank, communicator), detail::ask_mpi(MPI_Comm_size, communicator)} {
    detail::mpi_departures::add(shared_communicator());
  }

  /// If an exception is leaving, replicas that wait for this one fail at once.
  ~mpi_replicas() {
    if (std::uncaught_exceptions() == exceptions_at_start_ || !detail::mpi_transport::is_running()) return;
    detail::announce_departure(replica_group::communicator());
  }

 private:
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace hookline

#include <hookline/support/os/restore_macros.hpp>
