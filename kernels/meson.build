# The files of each program, in the order that they are joined: as text for OpenCL, and as a header for the built-in device.
shared_files = ['records.h', 'numbers.cl', 'samples.cl', 'encoding.cl']
programs = {
  'correlation': ['pixels.cl', 'whiten.cl', 'directions.cl', 'butterflies.cl', 'fft_lanes.cl', 'fft_local_ends.cl', 'fft_local.cl',
                  'tables.cl', 'tables_lanes.cl', 'tables_local.cl', 'map.cl', 'measures.cl', 'score_rows.cl',
                  'score_interior.cl', 'score.cl', 'direct.cl', 'peaks.cl', 'mixtures.cl', 'patches.cl',
                  'linearize.cl', 'warp.cl'],
  'merge': ['merge/merge_records.h', 'merge/frames.cl', 'merge/tones.cl', 'merge/bands.cl', 'merge/blend.cl',
            'merge/weights.cl', 'merge/ranks.cl', 'merge/masks.cl'],
}
# The kernels of these files are compiled apart from the rest, and only for the jobs that need them.
apart = ['whiten.cl', 'directions.cl', 'peaks.cl,mixtures.cl', 'patches.cl', 'linearize.cl,warp.cl', 'ranks.cl', 'masks.cl']
kernel_sources = []
kernel_signatures = []
joined_kernels = {}
foreach name, own_files : programs
  joined = custom_target(f'joined_@name@_kernels',
    input: shared_files + own_files,
    output: [f'@name@_source.cpp', f'@name@_kernels.inc'],
    command: [find_program('../build-aux/embed-kernels.py'), '@OUTPUT@', ' '.join(apart), '@INPUT@'],
  )
  declared = custom_target(f'declared_@name@_kernels',
    input: joined[1],
    output: [f'@name@_signatures.h', f'@name@_table.inc'],
    command: [find_program('../build-aux/declare-kernels.py'), '@OUTPUT@', '@INPUT@'],
  )
  kernel_sources += joined[0]
  kernel_signatures += declared[0]
  joined_kernels += {name: [joined[1], declared[1]]}
endforeach
kernel_records = include_directories('.', 'merge')
