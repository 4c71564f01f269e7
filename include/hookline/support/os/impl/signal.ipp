#pragma once

#include <hookline/support/os/signal.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/signal.ipp>
#else
#include <hookline/support/os/impl/posix/signal.ipp>
#endif
