#pragma once

#include <hookline/support/os/process.hpp>

#ifdef _WIN32
#include <hookline/support/os/impl/windows/process.ipp>
#else
#include <hookline/support/os/impl/posix/process.ipp>
#endif
