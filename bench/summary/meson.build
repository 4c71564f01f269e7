executable('resume_start', 'resume_start.cpp', dependencies: bench_dep, kwargs: bench_options)
if png_dep.found()
  executable('summaries', 'summaries.cpp', dependencies: [bench_dep, png_dep], kwargs: bench_options)
endif
if tensorflow_dep.found()
  executable('peer_tensorflow', 'peer_tensorflow.cpp', dependencies: [bench_dep, tensorflow_dep], kwargs: bench_options)
endif
