# tools/fuzz builds these with clang. Each takes only the sources that it needs.
src = meson.project_source_root() / 'src'
fuzz_targets = {
  'cursor': [[], [feed]],
  'import': [[], [import_readers]],
  'job': [[src / 'bus/job.c'], [feed]],
  'query': [[src / 'http/target.c'], [feed]],
  'settings': [[], [base]],
  'timeline': [[], [feed]],
  'token': [[], [tokens]],
}

fuzz_support = static_library('fuzz', 'fuzz.c', dependencies: base, build_by_default: false)
foreach name, parts : fuzz_targets
  executable(
    'fuzz_' + name,
    'fuzz_' + name + '.c',
    parts[0],
    dependencies: parts[1],
    link_with: fuzz_support,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
