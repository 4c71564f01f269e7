executable('saves', 'saves.cpp', dependencies: bench_dep, kwargs: bench_options)
executable('launches', 'launches.cpp', dependencies: bench_dep, kwargs: bench_options)
executable('shards', 'shards.cpp', dependencies: bench_dep, kwargs: bench_options)
