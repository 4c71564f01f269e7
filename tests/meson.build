catch2_dep = dependency('catch2', version: '>=2.13', include_type: 'system')
test_includes = include_directories('.')
catch2_main = static_library('catch2_main', 'catch_main.cpp', dependencies: catch2_dep)
test_dep = declare_dependency(
  dependencies: [hookline_compiled_dep, catch2_dep],
  link_whole: catch2_main,
  include_directories: test_includes,
  compile_args: '-DHOOKLINE_TESTS_DIR="@0@"'.format(meson.current_source_dir()),
)

# A folder's tests compile as one unit, so that the headers are read once.
as_one_unit = ['unity=on', 'unity_size=64']

python_tests = environment({'PYTHONPATH': meson.current_source_dir(), 'PYTHONDONTWRITEBYTECODE': '1'})

# Registered in place of a test whose tool is missing: test('name', skip, args: 'what is missing').
skip = find_program('skip')

# libFuzzer comes with clang. tests/run --full builds and runs these.
if cpp.get_id() == 'clang'
  foreach name, folder : {'events': 'summary', 'safetensors': 'checkpoint', 'commands': 'debug'}
    executable(
      'fuzz_' + name,
      folder / 'fuzz_@0@.cpp'.format(name),
      dependencies: hookline_compiled_dep,
      include_directories: test_includes,
      cpp_args: '-fsanitize=fuzzer',
      link_args: '-fsanitize=fuzzer',
      build_by_default: false,
    )
  endforeach
endif

subdir('support')
subdir('tensor')
subdir('state')
subdir('summary')
subdir('checkpoint')
subdir('session')
subdir('hooks')
subdir('input')
subdir('debug')
subdir('replicas')
subdir('training')
subdir('adapters')
if on_windows
  subdir('windows')
endif
subdir('packaging')
subdir('platforms')
subdir('structure')
