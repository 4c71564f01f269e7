first_program = executable('first_program', 'first_program.cpp', dependencies: hookline_dep)

checkpoint_tool = executable('checkpoint_tool', 'checkpoint_tool.cpp', dependencies: hookline_dep)
