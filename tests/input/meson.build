input_sources = files('batch_engine_test.cpp', 'order_change_test.cpp', 'queue_test.cpp', 'shuffled_batches_test.cpp')
test('input', executable('input_tests', input_sources, dependencies: test_dep, override_options: as_one_unit))
