generate_manual = executable(
  'generate',
  files('completion.c', 'main.c', 'man_page.c'),
  dependencies: command_dep,
)

datadir = get_option('datadir')
foreach kind, file : {
  'man': ['fftflow.1', get_option('mandir') / 'man1'],
  'bash': ['fftflow', datadir / 'bash-completion' / 'completions'],
  'fish': ['fftflow.fish', datadir / 'fish' / 'vendor_completions.d'],
  'zsh': ['_fftflow', datadir / 'zsh' / 'site-functions'],
}
  manual_files += custom_target(
    kind,
    command: [generate_manual, kind],
    output: file[0],
    capture: true,
    install: true,
    install_dir: file[1],
  )
endforeach
