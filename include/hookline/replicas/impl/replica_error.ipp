#pragma once

#include <hookline/replicas/replica_error.hpp>

#include <string>

namespace hookline {

HOOKLINE_INLINE replica_error::replica_error(const std::string& message, int rank) : error{message}, rank_{rank} {}

}  // namespace hookline
