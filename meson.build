project(
  'hookline',
  'cpp',
  version: '0.1.2',
  license: 'BSL-1.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')

if get_option('development')
  add_project_arguments('-Wshadow', '-Wconversion', '-Wno-sign-conversion', language: 'cpp')
endif

fmt_dep = dependency('fmt', version: '>=9', required: false, allow_fallback: true)
assert(fmt_dep.found(), 'hookline needs fmt 9 or later: install libfmt-dev (Debian, Ubuntu) or fmt (conda-forge)')

header_libraries = {
  'boost/hana/tuple.hpp': 'Boost.Hana: install libboost-dev (Debian, Ubuntu) or libboost-headers (conda-forge)',
  'protozero/varint.hpp': 'protozero: install libprotozero-dev (Debian, Ubuntu) or protozero (conda-forge)',
  'nlohmann/json.hpp': 'nlohmann/json: install nlohmann-json3-dev (Debian, Ubuntu) or nlohmann_json (conda-forge)',
}
# They may lie in the same prefix as fmt.
beside_fmt = fmt_dep.type_name() == 'internal' ? [] : [fmt_dep]
foreach header, remedy : header_libraries
  assert(cpp.has_header(header, dependencies: beside_fmt), 'hookline needs ' + remedy)
endforeach

hookline_dep = declare_dependency(include_directories: 'include', dependencies: [fmt_dep, dependency('threads')])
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
