#pragma once

#include <hookline/support/os/terminal.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/terminal.ipp>
#else
#include <hookline/support/os/impl/posix/terminal.ipp>
#endif
