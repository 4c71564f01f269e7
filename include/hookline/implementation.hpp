#pragma once

// The part of hookline that does not depend on your types. With separate compilation, one source file includes this.

#include <hookline/hookline.hpp>

#ifndef HOOKLINE_SEPARATE_COMPILATION
#error "hookline/implementation.hpp is for separate compilation: give every file -DHOOKLINE_SEPARATE_COMPILATION"
#elif defined(HOOKLINE_CAN_COMPILE)
#include <hookline/checkpoint/impl/directory.ipp>
#include <hookline/checkpoint/impl/load.ipp>
#include <hookline/checkpoint/impl/metadata.ipp>
#include <hookline/checkpoint/impl/replica_entries.ipp>
#include <hookline/checkpoint/impl/restore.ipp>
#include <hookline/checkpoint/impl/retention.ipp>
#include <hookline/checkpoint/impl/save.ipp>
#include <hookline/checkpoint/impl/store.ipp>
#include <hookline/checkpoint/impl/tensor_file.ipp>
#include <hookline/checkpoint/impl/warm_start.ipp>
#include <hookline/summary/detail/impl/encoders.ipp>
#include <hookline/summary/impl/csv_row.ipp>
#include <hookline/summary/impl/csv_writer.ipp>
#include <hookline/summary/impl/event.ipp>
#include <hookline/summary/impl/event_file_sink.ipp>
#include <hookline/summary/impl/event_file_writer.ipp>
#include <hookline/summary/impl/memory_writer.ipp>
#include <hookline/summary/impl/optional_tensor.ipp>
#include <hookline/summary/impl/parse_event.ipp>
#include <hookline/summary/impl/reader.ipp>
#include <hookline/summary/impl/recording.ipp>
#include <hookline/summary/impl/run_reader.ipp>
#include <hookline/summary/impl/scalar_follower.ipp>
#include <hookline/summary/impl/scalar_reader.ipp>
#include <hookline/summary/impl/tag.ipp>
#include <hookline/summary/kinds/impl/generic.ipp>
#include <hookline/summary/kinds/impl/hparams.ipp>
#include <hookline/summary/kinds/impl/png.ipp>
#include <hookline/support/detail/impl/atomic_file.ipp>
#include <hookline/support/detail/impl/byte_buffer.ipp>
#include <hookline/support/detail/impl/temporary_directory.ipp>
#include <hookline/support/impl/clock.ipp>
#include <hookline/support/impl/count.ipp>
#include <hookline/support/impl/error.ipp>
#include <hookline/support/impl/log.ipp>
#include <hookline/support/impl/manual_clock.ipp>
#include <hookline/support/impl/signal_watch.ipp>
#include <hookline/support/impl/text.ipp>
#include <hookline/support/os/impl/directory.ipp>
#include <hookline/support/os/impl/file.ipp>
#include <hookline/support/os/impl/file_lock.ipp>
#include <hookline/support/os/impl/mapped_file.ipp>
#include <hookline/support/os/impl/memory.ipp>
#include <hookline/support/os/impl/process.ipp>
#include <hookline/support/os/impl/signal.ipp>
#include <hookline/support/os/impl/terminal.ipp>
#endif
