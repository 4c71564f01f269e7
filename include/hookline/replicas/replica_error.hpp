#pragma once

#include <hookline/support/error.hpp>

#include <string>

namespace hookline {

/// Another replica failed, left or stopped answering, or the replicas do not fit together.
class HOOKLINE_PROCESS_WIDE replica_error : public error {
 public:
  replica_error(const std::string& message, int rank);

  /// The replica at fault, or the first of them.
  [[nodiscard]] int rank() const noexcept { return rank_; }

 private:
  int rank_;
};

}  // namespace hookline

#ifndef HOOKLINE_SEPARATE_COMPILATION
#include <hookline/replicas/impl/replica_error.ipp>
#endif
