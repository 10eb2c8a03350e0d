test_parts += {
  'notes': static_library('notes', 'notes.c', embed.process('notes.sql'), dependencies: core),
}
