# builtin.cpp chooses among these at run time.
instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  # GCC cannot align Windows' stack for these registers.
  avx2 = ['-mavx2', '-mfma'] + (host_machine.system() == 'windows' ? compiler.get_supported_arguments('-Wa,-muse-unaligned-vector-move') : [])
  known = instruction_sets + {'avx2': avx2, 'avx512': avx2 + ['-mavx512vl', '-mavx512dq', '-mavx512bw']}
  instruction_sets = {}
  foreach name : get_option('instruction_sets')
    instruction_sets += {name: known[name]}
  endforeach
endif

# What OpenCL C allows and assumes.
as_opencl_c = compiler.get_supported_arguments('-fno-strict-aliasing', '-ffp-contract=fast', '-Wno-unknown-pragmas',
                                               '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-Wno-psabi')
# For the sanitizers. The first check misaligns AVX-512's vectors, and with the rest, compiling takes many minutes.
lighter_checks = compiler.get_supported_arguments('--param=asan-use-after-return=0', '-fno-sanitize-address-use-after-scope',
                                                  '-fno-sanitize=null,alignment,pointer-overflow,object-size,bounds,vptr')
compiled_kernels = []
compiled_sets = []
foreach name, flags : instruction_sets
  compiled_sets += '-DHAS_' + name.to_upper()
  foreach table, program : {'fast': 'correlation', 'precise': 'correlation', 'merge': 'merge'}
    precise = (table == 'precise').to_int()
    compiled_kernels += static_library(f'kernels-@name@-@table@', 'kernels.cpp', joined_kernels[program],
      cpp_args: [flags, as_opencl_c, lighter_checks,
                 f'-DKERNEL_SET=@name@_@table@', '-DLANES=8', '-DDOUBLES=1', f'-DPRECISE=@precise@',
                 table == 'merge' ? '-DMERGING' : []],
      include_directories: engine_includes,
      override_options: ['optimization=3', 'unity=off'],
    )
  endforeach
endforeach
