#pragma once

// The part of hookline that does not depend on your types. With separate compilation, one source file includes this.

#include <hookline/hookline.hpp>

#ifndef HOOKLINE_SEPARATE_COMPILATION
#error "hookline/implementation.hpp is for separate compilation: give every file -DHOOKLINE_SEPARATE_COMPILATION"
#elif defined(HOOKLINE_CAN_COMPILE)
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
#include <hookline/support/os/impl/memory.ipp>
#include <hookline/support/os/impl/process.ipp>
#include <hookline/support/os/impl/signal.ipp>
#include <hookline/support/os/impl/terminal.ipp>
#endif
