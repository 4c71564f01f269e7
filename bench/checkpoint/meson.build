executable('saves', 'saves.cpp', dependencies: bench_dep, kwargs: bench_options)
executable('launches', 'launches.cpp', dependencies: bench_dep, kwargs: bench_options)
executable('shards', 'shards.cpp', dependencies: bench_dep, kwargs: bench_options)

if eigen_dep.found()
  executable('felt', 'felt.cpp', dependencies: [bench_dep, eigen_dep], kwargs: bench_options)
endif
if torch_dep.found()
  executable('felt_torch', 'felt_torch.cpp', dependencies: [bench_dep, torch_dep], kwargs: bench_options)
endif
