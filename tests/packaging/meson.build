test('install-tools', python, args: files('install_tools_test.py'))

cmake = find_program('cmake', required: optional_tools)
git = find_program('git', required: optional_tools)

if cmake.found() and git.found() and fs.exists(meson.project_source_root() / '.git')
  test(
    'packaging',
    python,
    args: [files('consumers_test.py'), meson.project_source_root(), meson.project_version()],
    env: {'CXX': ' '.join(cpp.cmd_array())},
    timeout: 300,
  )
else
  test('packaging', skip, args: 'CMake, git and a checkout')
endif
