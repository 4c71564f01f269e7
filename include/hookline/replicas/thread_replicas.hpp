#pragma once

#include <hookline/replicas/replica_group.hpp>
#include <hookline/support/count.hpp>
#include <hookline/support/detail/function_ref.hpp>

#include <concepts>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace hookline {

/// Replicas that are threads of this process.
class thread_replicas {
 public:
  /// The largest number of replicas.
  static constexpr int most = 4096;

  explicit thread_replicas(count replicas);

  /// Calls `body(group)` for each replica, the chief's on this thread, and waits for all of them. Returns the chief's
  /// result. If any throw, it throws the error that caused the others.
  template <std::invocable<replica_group&> Body>
  auto run(const Body& body) const {
    using result = std::invoke_result_t<const Body&, replica_group&>;
    if constexpr (std::is_void_v<result>) {
      run_all([&](replica_group& group) { body(group); });
    } else {
      std::optional<result> chiefs;
      run_all([&](replica_group& group) {
        auto own = body(group);
        if (group.is_chief()) chiefs.emplace(std::move(own));
      });
      return *std::move(chiefs);
    }
  }

 private:
  void run_all(detail::function_ref<void(replica_group&)> body) const;

  static void throw_cause(const std::vector<std::exception_ptr>& errors);

  int size_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/replicas/impl/thread_replicas.ipp>
#endif
