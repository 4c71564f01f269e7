project('trainer', 'cpp', default_options: ['cpp_std=c++20', 'buildtype=plain', 'warning_level=0'])

executable('trainer', 'trainer.cpp', dependencies: dependency('hookline-compiled'))
assert(dependency('hookline').found())
