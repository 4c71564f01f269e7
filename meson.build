project(
  'hookline',
  'cpp',
  version: '0.1.3',
  license: 'BSL-1.0',
  meson_version: '>=0.61',
  default_options: ['cpp_std=c++20', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')

if get_option('development')
  add_project_arguments('-Wshadow', '-Wconversion', '-Wno-sign-conversion', language: 'cpp')
endif

fmt_dep = dependency('fmt', version: '>=8.1.1', required: false, allow_fallback: true)
assert(fmt_dep.found(), 'hookline needs fmt 8.1.1 or later: install libfmt-dev (Debian, Ubuntu) or fmt (conda-forge)')

header_libraries = {
  'boost': ['boost/hana/tuple.hpp', 'Boost.Hana: install libboost-dev (Debian, Ubuntu) or libboost-headers (conda-forge)'],
  'protozero': ['protozero/varint.hpp', 'protozero: install libprotozero-dev (Debian, Ubuntu) or protozero (conda-forge)'],
  'nlohmann_json': ['nlohmann/json.hpp', 'nlohmann/json: install nlohmann-json3-dev (Debian, Ubuntu) or nlohmann_json (conda-forge)'],
}
# A subproject takes each from its parent's wraps or packages. Otherwise it is on the include path, or in fmt's prefix.
library_deps = [fmt_dep, dependency('threads')]
beside_fmt = fmt_dep.type_name() == 'internal' ? [] : [fmt_dep]
foreach name, library : header_libraries
  provided = dependency(meson.is_subproject() ? name : '', required: false, allow_fallback: meson.is_subproject())
  if provided.found()
    library_deps += provided
  else
    assert(cpp.has_header(library[0], dependencies: beside_fmt), 'hookline needs ' + library[1])
  endif
endforeach

# include/hookline-config.cmake.in says why.
platform_args = []
if cpp.get_id() == 'msvc'
  platform_args = ['/bigobj', '/utf-8', '/Zc:preprocessor']
elif cpp.get_id() == 'gcc' and host_machine.system() == 'windows'
  platform_args = ['-Wa,-mbig-obj']
endif

hookline_dep = declare_dependency(include_directories: 'include', compile_args: platform_args, dependencies: library_deps)
meson.override_dependency('hookline', hookline_dep)

# Separate compilation. The library is built only for a project that uses it.
separately = '-DHOOKLINE_SEPARATE_COMPILATION'
implementation = static_library(
  'hookline',
  # A copy with nothing to substitute. fs.copyfile would add a target to every user's default build.
  configure_file(input: 'include/hookline-implementation.cpp.in', output: '@BASENAME@', configuration: {'unused': 0}),
  dependencies: hookline_dep,
  cpp_args: separately,
  build_by_default: false,
)
hookline_compiled_dep = declare_dependency(dependencies: hookline_dep, compile_args: separately, link_with: implementation)
meson.override_dependency('hookline-compiled', hookline_compiled_dep)

if not meson.is_subproject()
  subdir('include')
endif

if get_option('development')
  subdir('tests/tools')
  subdir('docs/examples')
  subdir('tests')
  subdir('bench')
endif
