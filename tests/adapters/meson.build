adapter_sources = []
if torch_dep.found()
  adapter_sources += files(
    'torch_input_test.cpp',
    'torch_module_test.cpp',
    'torch_optimizer_test.cpp',
    'torch_pretrained_test.cpp',
    'torch_relaunch_test.cpp',
    'torch_saving_test.cpp',
    'torch_session_test.cpp',
    'torch_state_test.cpp',
    'torch_tensor_test.cpp',
  )
else
  test('LibTorch', skip, args: 'LibTorch')
endif

# Nearly all the time goes into compiling LibTorch's inline code, and optimising it would gain these tests nothing.
adapters_tests = executable(
  'adapters_tests',
  adapter_sources + files('device_tensor_test.cpp'),
  dependencies: [test_dep, torch_dep],
  override_options: as_one_unit + ['optimization=0'],
)
test('adapters', adapters_tests, timeout: 120)

if torch_dep.found() and torch_python.found()
  test('published model', torch_python, args: [files('torch_pretrained_test.py'), adapters_tests], timeout: 120)
else
  test('published model', skip, args: 'LibTorch and PyTorch')
endif

if torch_dep.found() and zlib_dep.found() and torch_python.found()
  test(
    'LibTorch example',
    torch_python,
    args: [files('torch_example_test.py'), torch_fashion_mnist],
    env: {'OMP_NUM_THREADS': '1', 'PYTHONDONTWRITEBYTECODE': '1'},
    timeout: 300,
  )
else
  test('LibTorch example', skip, args: 'LibTorch, PyTorch and zlib')
endif

if torch_dep.found() and torch_python.found()
  test(
    'LibTorch models, killed',
    torch_python,
    args: [files('torch_models_test.py'), torch_models],
    env: {'OMP_NUM_THREADS': '1', 'PYTHONDONTWRITEBYTECODE': '1'},
    timeout: 300,
  )
else
  test('LibTorch models, killed', skip, args: 'LibTorch and PyTorch')
endif

if eigen_dep.found()
  test('Eigen', executable('eigen_tests', files('eigen_test.cpp'), dependencies: [test_dep, eigen_dep]))
else
  test('Eigen', skip, args: 'Eigen')
endif

if ensmallen_dep.found() and readers_python.found()
  test('Armadillo', executable('armadillo_tests', files('armadillo_test.cpp'), dependencies: [test_dep, ensmallen_dep]))
  test('ensmallen, killed', readers_python, args: [files('ensmallen_test.py'), ensmallen_example], env: python_tests, timeout: 120)
else
  test('Armadillo and ensmallen', skip, args: 'ensmallen and safetensors')
endif

if cuda_dep.found()
  cuda_tests = executable('cuda_tests', files('cuda_test.cpp', 'simulated_cuda.cpp'), dependencies: [test_dep, cuda_dep])
  test('CUDA, simulated', cuda_tests, timeout: 120)
else
  test('CUDA, simulated', skip, args: 'the CUDA headers')
endif
