#pragma once

// Everything for saving and restoring state, with or without a session.

#include <hookline/checkpoint/export.hpp>
#include <hookline/state/fenced.hpp>
#include <hookline/state/frozen.hpp>
#include <hookline/support/os/hide_macros.hpp>

#include <hookline/checkpoint/directory.hpp>
#include <hookline/checkpoint/launch_start.hpp>
#include <hookline/checkpoint/load.hpp>
#include <hookline/checkpoint/metadata.hpp>
#include <hookline/checkpoint/options.hpp>
#include <hookline/checkpoint/restore.hpp>
#include <hookline/checkpoint/retention.hpp>
#include <hookline/checkpoint/save.hpp>
#include <hookline/checkpoint/store.hpp>
#include <hookline/checkpoint/tensor_file.hpp>
#include <hookline/checkpoint/warm_start.hpp>
#include <hookline/state/buffer.hpp>
#include <hookline/state/difference.hpp>
#include <hookline/state/snapshot.hpp>
#include <hookline/state/state.hpp>
#include <hookline/support/log.hpp>

#include <hookline/support/os/restore_macros.hpp>
