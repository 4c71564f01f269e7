#pragma once

// Synchronous replicas on threads. <hookline/adapters/mpi.hpp> adds processes and machines.

#include <hookline/replicas/replica_error.hpp>
#include <hookline/replicas/replica_group.hpp>
#include <hookline/replicas/sync_replicas_optimizer.hpp>
#include <hookline/replicas/thread_replicas.hpp>
