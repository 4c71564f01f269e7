if png_dep.found()
  executable('summaries', 'summaries.cpp', dependencies: [bench_dep, png_dep], kwargs: bench_options)
endif
