test('install-tools', python, args: files('install_tools_test.py'))

cmake = find_program('cmake', required: optional_tools)
git = find_program('git', required: optional_tools)
conan = find_program(tools / 'packagers/bin/conan', required: optional_tools)
with_this_compiler = {'CXX': ' '.join(cpp.cmd_array()), 'PYTHONDONTWRITEBYTECODE': '1'}

if cmake.found() and git.found() and fs.exists(meson.project_source_root() / '.git')
  test(
    'packaging',
    python,
    args: [files('consumers_test.py'), meson.project_source_root(), meson.project_version()],
    env: with_this_compiler,
    timeout: 300,
  )
else
  test('packaging', skip, args: 'CMake, git and a checkout')
endif

if cmake.found() and conan.found()
  test(
    'package managers',
    python,
    args: [files('libraries_test.py'), meson.project_source_root(), meson.project_version(), tools / 'packagers'],
    env: with_this_compiler,
    timeout: 300,
  )
else
  test('package managers', skip, args: 'CMake, Conan and vcpkg')
endif
