# run.py builds quiet_step.cpp itself, with each compiler. It is here for the linter.
executable('quiet_step', 'quiet_step.cpp', dependencies: bench_dep, kwargs: bench_options)
executable('long_runs', 'long_runs.cpp', dependencies: bench_dep, kwargs: bench_options)
if ensmallen_dep.found()
  executable('peer_ensmallen', 'peer_ensmallen.cpp', dependencies: [bench_dep, ensmallen_dep], kwargs: bench_options)
endif
