# Benchmarks are built on request, by bench/run, at plain -O2.
bench_dep = declare_dependency(dependencies: hookline_dep, include_directories: ['.', '../tests'])
bench_options = {'build_by_default': false, 'override_options': ['optimization=2', 'debug=false']}

subdir('summary')
subdir('checkpoint')
subdir('session')
subdir('debug')
subdir('replicas')
subdir('adapters')
subdir('training')
subdir('limits')
subdir('sweep')
