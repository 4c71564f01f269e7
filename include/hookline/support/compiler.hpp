#pragma once

// Everything that hookline uses beyond standard C++, each with a fallback for the compilers that lack it. Defining
// HOOKLINE_STANDARD_CPP selects the fallbacks on any compiler, which is how they are tested.

#include <version>

#if defined(__GLIBCXX__)
#define HOOKLINE_LIBSTDCXX
#define HOOKLINE_STANDARD_LIBRARY "libstdc++"
#elif defined(_LIBCPP_VERSION)
#define HOOKLINE_STANDARD_LIBRARY "libc++"
#else
#define HOOKLINE_STANDARD_LIBRARY "msvc"
#endif

// MSVC leaves __cplusplus at 1997 unless it is asked not to.
#if __cplusplus >= 202002L || (defined(_MSVC_LANG) && _MSVC_LANG >= 202002L)
#define HOOKLINE_CPP20
#endif

// Apple numbers its releases in its own way: its clang 15 is clang 16.
#if defined(__apple_build_version__) ? __clang_major__ < 15 \
: defined(__clang__)                 ? __clang_major__ < 16 \
                                     : defined(__GNUC__) && __GNUC__ < 11
#define HOOKLINE_OLD_COMPILER
#elif defined(__NVCC__) && (__CUDACC_VER_MAJOR__ * 100) + __CUDACC_VER_MINOR__ < 1206
#define HOOKLINE_OLD_COMPILER
#endif

#ifdef __clang__
#define HOOKLINE_CLANG
#endif

#define HOOKLINE_PRAGMA(text) _Pragma(#text)

#ifdef __NVCC__
#define HOOKLINE_NVCC
/// These go round code of which nvcc gives a warning with this number, though nothing is wrong.
#define HOOKLINE_NVCC_BEGIN_IGNORING(number) _Pragma("nv_diagnostic push") HOOKLINE_PRAGMA(nv_diag_suppress number)
#define HOOKLINE_NVCC_END_IGNORING _Pragma("nv_diagnostic pop")
#else
#define HOOKLINE_NVCC_BEGIN_IGNORING(number)
#define HOOKLINE_NVCC_END_IGNORING
#endif

#if defined(__GNUC__) && !defined(HOOKLINE_STANDARD_CPP)
#define HOOKLINE_GNU
#endif

// The first four go between an attribute's brackets, which may be left empty.
#ifdef HOOKLINE_GNU
#define HOOKLINE_ALWAYS_INLINE gnu::always_inline
#define HOOKLINE_NOINLINE gnu::noinline
#define HOOKLINE_FLATTEN gnu::flatten
#define HOOKLINE_COLD gnu::cold
#define HOOKLINE_ALWAYS_INLINE_LAMBDA __attribute__((always_inline))
#define HOOKLINE_RESTRICT __restrict
#define HOOKLINE_RARELY(condition) __builtin_expect(condition, 0)
#define HOOKLINE_PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
// nvcc passes this pragma on to the host's compiler, but warns that it does not know it.
#define HOOKLINE_UNROLL(times) \
  HOOKLINE_NVCC_BEGIN_IGNORING(1675) HOOKLINE_PRAGMA(GCC unroll times) HOOKLINE_NVCC_END_IGNORING
/// Makes an alias of a number type into a vector of so many bytes. Where it is not defined, plain loops do the work.
#define HOOKLINE_VECTOR(bytes) [[gnu::vector_size(bytes)]]
#else
#define HOOKLINE_ALWAYS_INLINE
#define HOOKLINE_NOINLINE
#define HOOKLINE_FLATTEN
#define HOOKLINE_COLD
#define HOOKLINE_ALWAYS_INLINE_LAMBDA
#define HOOKLINE_RESTRICT
#define HOOKLINE_RARELY(condition) (condition)
#define HOOKLINE_PREFETCH_TO_WRITE(address) static_cast<void>(address)
#define HOOKLINE_UNROLL(times)
#endif

/// These go round an inline member that is defined outside its class with HOOKLINE_NOINLINE. nvcc copies `inline` to
/// the declaration, and the host's compiler would warn of that.
#if defined(HOOKLINE_GNU) && defined(HOOKLINE_NVCC)
#define HOOKLINE_BEGIN_NOINLINE_MEMBERS \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wattributes\"")
#define HOOKLINE_END_NOINLINE_MEMBERS _Pragma("GCC diagnostic pop")
#else
#define HOOKLINE_BEGIN_NOINLINE_MEMBERS
#define HOOKLINE_END_NOINLINE_MEMBERS
#endif

/// Marks what must be one thing in the whole process, even across shared libraries built with hidden visibility.
#if defined(HOOKLINE_GNU) && !defined(_WIN32)
#define HOOKLINE_PROCESS_WIDE [[gnu::visibility("default")]]
#else
#define HOOKLINE_PROCESS_WIDE
#endif

/// Starts the declaration of a function of Windows' own, which has no meaning elsewhere.
#ifdef _WIN32
#define HOOKLINE_DLL_IMPORT __declspec(dllimport)
#endif

/// The enclosing function's signature, with its template's arguments.
#if defined(HOOKLINE_GNU)
#define HOOKLINE_SIGNATURE __PRETTY_FUNCTION__
#elif defined(_MSC_VER)
#define HOOKLINE_SIGNATURE __FUNCSIG__
#elif defined(HOOKLINE_CPP20)
#include <source_location>
#define HOOKLINE_SIGNATURE std::source_location::current().function_name()
#endif

// Instructions that are chosen at run time. Where a target is not defined, the code for any processor is all there is.
#if defined(HOOKLINE_GNU) && defined(__x86_64__)
#define HOOKLINE_X86_64
#define HOOKLINE_CPU_SUPPORTS(feature) (__builtin_cpu_supports(feature) != 0)
#define HOOKLINE_CRC_TARGET [[gnu::target("sse4.2")]]
#define HOOKLINE_CRC_WORD __builtin_ia32_crc32di
#define HOOKLINE_CRC_BYTE __builtin_ia32_crc32qi
// On Windows, g++ spills AVX registers to a stack that it has not aligned for them.
#if defined(HOOKLINE_CLANG) || !defined(_WIN32)
#define HOOKLINE_AVX2_TARGET [[gnu::target("avx2")]]
#endif
#elif defined(HOOKLINE_GNU) && defined(__aarch64__) && (defined(__linux__) || defined(__APPLE__))
#define HOOKLINE_ARM_64
#define HOOKLINE_CRC_TARGET [[gnu::target("+crc")]]
#define HOOKLINE_CRC_WORD __crc32cd
#define HOOKLINE_CRC_BYTE __crc32cb
#endif
