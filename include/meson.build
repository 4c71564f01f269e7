# What `meson install` installs. Nothing in it depends on the architecture, so the package files go under share/.

includedir = get_option('includedir')
datadir = get_option('datadir')

install_subdir('hookline', install_dir: includedir)
install_data('../LICENSE', install_dir: datadir / 'doc/hookline')

import('pkgconfig').generate(
  name: 'hookline',
  description: 'Hooks, exact-resume checkpoints and TensorBoard summaries for C++ training loops',
  requires: 'fmt >= 8.1.1',
  extra_cflags: ['-pthread'] + platform_args,
  libraries: '-pthread',
  install_dir: datadir / 'pkgconfig',
)

# The CMake package finds the headers from its own place, so that the prefix can be moved.
cmake_dir = datadir / 'cmake/hookline'
to_prefix = []
foreach step : cmake_dir.split('/')
  to_prefix += '..'
endforeach
cmake_values = {
  'hookline_version': meson.project_version(),
  'hookline_headers': (import('fs').is_absolute(datadir) ? get_option('prefix') : '/'.join(to_prefix)) / includedir,
}
install_data('hookline-implementation.cpp.in', install_dir: cmake_dir)
foreach name : ['hookline-config.cmake', 'hookline-config-version.cmake']
  configure_file(input: name + '.in', output: name, configuration: cmake_values, format: 'cmake@', install_dir: cmake_dir)
endforeach
