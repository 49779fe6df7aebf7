# In the order that they are joined into one program.
kernel_source = custom_target('kernel_source',
  input: ['records.h', 'numbers.cl', 'pixels.cl', 'whiten.cl', 'butterflies.cl', 'fft_lanes.cl',
          'fft_local.cl', 'tables.cl', 'map.cl', 'measures.cl', 'score.cl', 'direct.cl', 'peaks.cl',
          'patches.cl'],
  output: 'kernel_source.cpp',
  command: [find_program('../build-aux/embed-kernels.py'), '@OUTPUT@', '@INPUT@'],
)
kernel_records = include_directories('.')
